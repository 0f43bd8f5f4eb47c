; Each undefined word of a frozen value becomes zero, as comparisons take it to be.
; RUN: gcnc -mcpu=gfx1010 %s | grep v_mov

define i64 @low_word() {
  %wide = zext i32 undef to i64
  %frozen = freeze i64 %wide
  ret i64 %frozen
}

; CHECK:   v_mov_b32_e32 v0, 0
; CHECK:   v_mov_b32_e32 v1, 0
