; The outer loop's exit condition is computed inside an inner divergent loop.

define amdgpu_kernel void @shape(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %limit = and i32 %x, 3
  br label %outer

outer:
  %start = phi i32 [ 0, %entry ], [ %total.next, %latch ]
  br label %inner

inner:
  %i = phi i32 [ 0, %outer ], [ %next, %inner ]
  %total = phi i32 [ %start, %outer ], [ %total.next, %inner ]
  %next = add i32 %i, 1
  %total.next = add i32 %total, %next
  %enough = icmp ugt i32 %total.next, %n
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %inner, label %latch

latch:
  br i1 %enough, label %exit, label %outer

exit:
  %result = phi i32 [ %total.next, %latch ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
