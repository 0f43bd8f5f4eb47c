; A spilled load of sixteen SGPRs comes right after a call, whose clobbers once seemed to hold the spill window.
; launch: entry=k432 seed=432 groups=2,1,1 size=37,1,1 bytes=37888

define hidden void @k432.f0.(ptr addrspace(1) %mine, ptr addrspace(1) %in, ptr addrspace(1) %lane.in, i32 %depth, <4 x i32> %a0) noinline {
b0:
  ret void
}

define internal void @k432.f1.(ptr addrspace(1) %mine, ptr addrspace(1) %in, ptr addrspace(1) %lane.in, i32 %depth, <4 x i32> %a0) noinline {
b0:
  ret void
}

define fastcc i32 @k432.f2.(ptr addrspace(1) %mine, ptr addrspace(1) %in, ptr addrspace(1) %lane.in, i32 %depth) noinline {
b0:
  ret i32 1
}

define amdgpu_kernel void @k432(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %shared, i32 %n, i32 %a0, i32 %a1) "amdgpu-flat-work-group-size"="1,37" {
b0:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 37
  %id = add i32 %first, %item
  %mine = getelementptr [512 x i8], ptr addrspace(1) %out, i32 %id
  %lane.in = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %id
  %t76 = select i1 true, ptr @k432.f0., ptr @k432.f1.
  call void %t76(ptr addrspace(1) %mine, ptr addrspace(1) %in, ptr addrspace(1) %lane.in, i32 1, <4 x i32> splat (i32 1))
  %t98 = load <16 x float>, ptr addrspace(1) %in, align 16
  %t105 = call fastcc i32 @k432.f2.(ptr addrspace(1) %mine, ptr addrspace(1) %in, ptr addrspace(1) %lane.in, i32 1)
  %t136 = getelementptr i8, ptr addrspace(1) %mine, i32 384
  store <16 x float> %t98, ptr addrspace(1) %t136, align 16
  ret void
}
