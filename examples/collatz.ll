; Work-item i counts the steps that take i + 1 to 1, halving even numbers and turning an odd n into 3n + 1.
; Lanes leave the loop at different times, so the code shows how a divergent loop is run with EXEC masks.

define amdgpu_kernel void @collatz(ptr addrspace(1) %steps) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = add i32 %id, 1
  br label %loop

loop:
  %n = phi i32 [ %start, %entry ], [ %next, %step ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %step ]
  %done = icmp eq i32 %n, 1
  br i1 %done, label %exit, label %step

step:
  %odd = trunc i32 %n to i1
  %half = lshr i32 %n, 1
  %triple = mul i32 %n, 3
  %grown = add i32 %triple, 1
  %next = select i1 %odd, i32 %grown, i32 %half
  %count.next = add i32 %count, 1
  br label %loop

exit:
  %slot = getelementptr i32, ptr addrspace(1) %steps, i32 %id
  store i32 %count, ptr addrspace(1) %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
