; A callee's variable has one address in both kernels that reach it, and a third kernel does not pay for it.
; RUN: gcnc -mcpu=gfx1010 %s | grep .amdhsa_kernel amdhsa_group_segment ds_write

@common = internal addrspace(3) global [4 x i32] poison
@large = internal addrspace(3) global [64 x i32] poison
@dynamic = external addrspace(3) global [0 x i64]

define internal void @touch(i32 %i) noinline {
  %place = getelementptr i32, ptr addrspace(3) @common, i32 %i
  store i32 1, ptr addrspace(3) %place
  ret void
}

define amdgpu_kernel void @both(i32 %i) {
  call void @touch(i32 %i)
  %place = getelementptr i32, ptr addrspace(3) @large, i32 %i
  store i32 2, ptr addrspace(3) %place
  ret void
}

define amdgpu_kernel void @common_and_dynamic(i32 %i) {
  call void @touch(i32 %i)
  %place = getelementptr i64, ptr addrspace(3) @dynamic, i32 %i
  store i64 3, ptr addrspace(3) %place
  ret void
}

define amdgpu_kernel void @large_alone(i32 %i) {
  %place = getelementptr i32, ptr addrspace(3) @large, i32 %i
  store i32 4, ptr addrspace(3) %place
  ret void
}

; CHECK:   ds_write_b32 v0, v1
; CHECK:   ds_write_b32 v1, v0 offset:16
; CHECK:   .amdhsa_kernel both
; CHECK:     .amdhsa_group_segment_fixed_size 272
; CHECK:   ds_write_b64 v2, v[0:1] offset:16
; CHECK:   .amdhsa_kernel common_and_dynamic
; CHECK:     .amdhsa_group_segment_fixed_size 16
; CHECK:   ds_write_b32 v1, v0
; CHECK:   .amdhsa_kernel large_alone
; CHECK:     .amdhsa_group_segment_fixed_size 256
