; Neighbours share one address. The sum without `nsw` wraps, and so keeps its own.
; 2: sext
; 1: %5, i64 2040
; 1: %5, i64 2052
; launch: entry=test size=1,1,1 integers=126
define amdgpu_kernel void @test(ptr addrspace(1) %base, i8 %i) {
  %middle = getelementptr i8, ptr addrspace(1) %base, i64 2048
  %one = add nsw i8 %i, -2
  %two = add nsw i8 %i, 1
  %wrapped = add i8 %i, 3
  %a = getelementptr [4 x i8], ptr addrspace(1) %middle, i8 %one
  %b = getelementptr [4 x i8], ptr addrspace(1) %middle, i8 %two
  %c = getelementptr [4 x i8], ptr addrspace(1) %middle, i8 %wrapped
  store i32 1, ptr addrspace(1) %a
  store i32 2, ptr addrspace(1) %b
  store i32 3, ptr addrspace(1) %c
  ret void
}
