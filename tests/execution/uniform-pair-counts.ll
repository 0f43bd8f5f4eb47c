; One scalar instruction counts the bits of a register pair. The shifts move the first one through both words.
; launch: entry=counts seed=1 groups=1,1,1 size=1,1,1 bytes=1024

define amdgpu_kernel void @counts(ptr addrspace(1) %out) {
entry:
  br label %next
next:
  %amount = phi i64 [ 0, %entry ], [ %amount.next, %next ]
  %pair = phi i64 [ 11, %entry ], [ %pair.next, %next ]
  %ones = call i64 @llvm.ctpop.i64(i64 %pair)
  %leading = call i64 @llvm.ctlz.i64(i64 %pair, i1 false)
  %trailing = call i64 @llvm.cttz.i64(i64 %pair, i1 false)
  %first = insertelement <3 x i64> poison, i64 %ones, i32 0
  %second = insertelement <3 x i64> %first, i64 %leading, i32 1
  %third = insertelement <3 x i64> %second, i64 %trailing, i32 2
  %counts = trunc <3 x i64> %third to <3 x i8>
  %place = getelementptr i32, ptr addrspace(1) %out, i64 %amount
  store <3 x i8> %counts, ptr addrspace(1) %place
  %pair.next = shl i64 %pair, 1
  %amount.next = add i64 %amount, 1
  %more = icmp ult i64 %amount, 64
  br i1 %more, label %next, label %done
done:
  ret void
}
