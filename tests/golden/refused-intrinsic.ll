; An intrinsic that the processor lacks is refused by name, at its place.
; RUN: not gcnc -mcpu=tahiti %s

define i32 @rotate(i32 %x) {
  %moved = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 289, i32 15, i32 15, i1 true)
  ret i32 %moved
}

; CHECK: error: `llvm.amdgcn.mov.dpp` is not supported on gfx600
; CHECK:  --> refused-intrinsic.ll:5:3
; CHECK:   |
; CHECK: 5 |   %moved = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 289, i32 15, i32 15, i1 true)
; CHECK:   |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
