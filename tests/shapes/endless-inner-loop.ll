; An inner loop is a single block that branches to itself on `br i1 true`. No lane enters it.

define amdgpu_kernel void @shape(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %limit = and i32 %x, 3
  br label %outer

outer:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total = phi i32 [ %x, %entry ], [ %result, %latch ]
  %stuck = icmp eq i32 %total, 1
  br i1 %stuck, label %spin, label %latch

spin:
  store volatile i32 %i, ptr addrspace(1) %slot
  br i1 true, label %spin, label %latch

latch:
  %result = add i32 %total, %n
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %outer, label %exit

exit:
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
