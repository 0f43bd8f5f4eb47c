; An i1 PHI feeds itself around one back edge, and is inverted around the other.

define amdgpu_kernel void @shape(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %first = icmp ugt i32 %id, %n
  %bits = and i32 %x, 255
  br label %loop

loop:
  %flag = phi i1 [ %first, %entry ], [ %flag, %test ], [ %flipped, %flip ]
  %rest = phi i32 [ %bits, %entry ], [ %shifted, %test ], [ %shifted, %flip ]
  %shifted = lshr i32 %rest, 1
  %done = icmp eq i32 %rest, 0
  br i1 %done, label %exit, label %test

test:
  %set = trunc i32 %rest to i1
  br i1 %set, label %flip, label %loop

flip:
  %flipped = xor i1 %flag, true
  br label %loop

exit:
  %result = select i1 %flag, i32 11, i32 22
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
