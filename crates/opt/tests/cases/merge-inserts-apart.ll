; One branch falls into another and so inserts twice. The last insertion of each is still shared.
; 2: insertelement
define amdgpu_kernel void @test(ptr addrspace(1) %out, <4 x i32> %vector) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %way = and i32 %id, 3
  %index = lshr i32 %id, 4
  %mirrored = xor i32 %index, 3
  switch i32 %way, label %join [ i32 1, label %first
                                 i32 2, label %second
                                 i32 3, label %third ]
first:
  %with_id = insertelement <4 x i32> %vector, i32 %id, i32 %index
  br label %join
second:
  %with_seven = insertelement <4 x i32> %vector, i32 7, i32 %mirrored
  br label %third
third:
  %so_far = phi <4 x i32> [ %vector, %entry ], [ %with_seven, %second ]
  %with_way = insertelement <4 x i32> %so_far, i32 %way, i32 %index
  br label %join
join:
  %result = phi <4 x i32> [ %vector, %entry ], [ %with_id, %first ], [ %with_way, %third ]
  %mine = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %result, ptr addrspace(1) %mine
  ret void
}
