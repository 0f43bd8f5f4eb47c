; One scalar comparison feeds a 64-bit select and a branch, with arithmetic that changes SCC between them.

define amdgpu_kernel void @shape(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %big = icmp ugt i32 %n, 10
  %wide = zext i32 %n to i64
  %sum = add i64 %wide, 4294967295
  %chosen = select i1 %big, i64 %sum, i64 1311768467463790320
  %high = lshr i64 %chosen, 32
  %mixed = xor i64 %chosen, %high
  %word = trunc i64 %mixed to i32
  br i1 %big, label %then, label %exit

then:
  %again = load volatile i32, ptr addrspace(1) %slot
  %added = add i32 %word, %again
  br label %exit

exit:
  %result = phi i32 [ %word, %entry ], [ %added, %then ]
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
