; A lane that is killed must not read its neighbour's element, which may not exist.
; RUN: gcnc -mcpu=gfx1100 %s | grep global_load

define amdgpu_ps float @pair(ptr addrspace(4) %first, i32 %left) {
  %a = load float, ptr addrspace(4) %first
  %has_more = icmp ne i32 %left, 0
  call void @llvm.amdgcn.kill(i1 %has_more)
  %second = getelementptr float, ptr addrspace(4) %first, i64 1
  %b = load float, ptr addrspace(4) %second
  %sum = fadd float %a, %b
  ret float %sum
}

; CHECK:   global_load_b32 v3, v[0:1], off
; CHECK:   global_load_b32 v0, v[0:1], off offset:4
