; %value is uniform inside a loop that lanes leave at different times, and is read after it.

define amdgpu_kernel void @shape(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %limit = and i32 %x, 7
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = mul i32 %i, %n
  %odd = trunc i32 %i to i1
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %exit

exit:
  %bonus = select i1 %odd, i32 1000, i32 0
  %result = add i32 %value, %bonus
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
