; A counter that wraps does not move an address by the same distance each time.
; 0: phi ptr
; launch: entry=test size=1,1,1
define amdgpu_kernel void @test(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i8 [ -6, %entry ], [ %next, %loop ]
  %wide = zext i8 %i to i64
  %element = getelementptr inbounds [3 x i8], ptr addrspace(1) %out, i64 %wide
  store i8 %i, ptr addrspace(1) %element
  %next = add i8 %i, 1
  %goes_on = icmp ne i8 %next, 5
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}
