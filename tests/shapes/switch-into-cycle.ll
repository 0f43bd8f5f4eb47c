; A switch with several cases to one block enters a cycle at two points.

define amdgpu_kernel void @shape(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %case = and i32 %x, 7
  switch i32 %case, label %exit [
    i32 0, label %add
    i32 1, label %double
    i32 2, label %add
    i32 4, label %double
    i32 5, label %add
  ]

add:
  %a = phi i32 [ %id, %entry ], [ %id, %entry ], [ %id, %entry ], [ %doubled, %double ]
  %added = add i32 %a, %n
  %small = icmp ult i32 %added, 500
  br i1 %small, label %double, label %exit

double:
  %b = phi i32 [ %case, %entry ], [ %case, %entry ], [ %added, %add ]
  %doubled = shl i32 %b, 1
  br label %add

exit:
  %result = phi i32 [ -1, %entry ], [ %added, %add ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
