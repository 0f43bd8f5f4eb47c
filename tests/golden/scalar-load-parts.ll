; The scalar unit rounds each part of an address down, so only whole dwords go into an offset.
; RUN: gcnc -mcpu=gfx1100 %s | grep s_load s_add

define amdgpu_cs i32 @constant(ptr addrspace(4) inreg %base) {
  %place = getelementptr i8, ptr addrspace(4) %base, i64 18
  %x = load i32, ptr addrspace(4) %place, align 4
  ret i32 %x
}

define amdgpu_cs i32 @bytes(ptr addrspace(4) inreg %base, i32 inreg %count) {
  %offset = zext i32 %count to i64
  %place = getelementptr i8, ptr addrspace(4) %base, i64 %offset
  %x = load i32, ptr addrspace(4) %place, align 4
  ret i32 %x
}

; CHECK:   s_add_u32 s0, s0, 2
; CHECK:   s_addc_u32 s1, s1, 0
; CHECK:   s_load_b32 s0, s[0:1], 0x10
; CHECK:   s_add_u32 s0, s0, s2
; CHECK:   s_addc_u32 s1, s1, 0
; CHECK:   s_load_b32 s0, s[0:1], 0x0
