; Adds up 128 integers for each group of 128 work-items: a tree in LDS with a barrier between levels, then one atomic
; addition to the total.

@partial = internal addrspace(3) global [128 x i32] poison, align 4

define amdgpu_kernel void @sum(ptr addrspace(1) noalias %values, ptr addrspace(1) noalias %total) #0 {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %source = getelementptr [128 x i32], ptr addrspace(1) %values, i32 %group, i32 %item
  %value = load i32, ptr addrspace(1) %source
  %own = getelementptr i32, ptr addrspace(3) @partial, i32 %item
  store i32 %value, ptr addrspace(3) %own
  br label %level

level:
  %stride = phi i32 [ 64, %entry ], [ %stride.next, %next ]
  %so.far = phi i32 [ %value, %entry ], [ %merged, %next ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %takes.part = icmp ult i32 %item, %stride
  br i1 %takes.part, label %add, label %next

add:
  %partner = getelementptr i32, ptr addrspace(3) %own, i32 %stride
  %theirs = load i32, ptr addrspace(3) %partner
  %both = add i32 %so.far, %theirs
  store i32 %both, ptr addrspace(3) %own
  br label %next

next:
  %merged = phi i32 [ %so.far, %level ], [ %both, %add ]
  %stride.next = lshr i32 %stride, 1
  %more = icmp ne i32 %stride.next, 0
  br i1 %more, label %level, label %finish

finish:
  %leads = icmp eq i32 %item, 0
  br i1 %leads, label %publish, label %exit

publish:
  %old = atomicrmw add ptr addrspace(1) %total, i32 %merged syncscope("agent") monotonic
  br label %exit

exit:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare void @llvm.amdgcn.s.barrier()

attributes #0 = { "amdgpu-flat-work-group-size"="128,128" }
