; y[i] = a * x[i] + y[i] for i < n, with one work-item for each element and groups of any size.

define amdgpu_kernel void @saxpy(i32 %n, float %a, ptr addrspace(1) noalias %x, ptr addrspace(1) noalias %y) {
entry:
  ; The group's width is at byte 4 of the dispatch packet.
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %width.address = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %width.narrow = load i16, ptr addrspace(4) %width.address, align 4
  %width = zext i16 %width.narrow to i32
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, %width
  %i = add i32 %first, %item
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %update, label %exit

update:
  %index = zext i32 %i to i64
  %x.address = getelementptr float, ptr addrspace(1) %x, i64 %index
  %y.address = getelementptr float, ptr addrspace(1) %y, i64 %index
  %x.value = load float, ptr addrspace(1) %x.address
  %y.value = load float, ptr addrspace(1) %y.address
  %result = call float @llvm.fma.f32(float %a, float %x.value, float %y.value)
  store float %result, ptr addrspace(1) %y.address
  br label %exit

exit:
  ret void
}

declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fma.f32(float, float, float)
