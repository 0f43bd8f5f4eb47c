; The product is computed only by the lanes that store it.
; 1: store:\n  %product = mul
define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %product = mul i32 %id, %n
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %odd = trunc i32 %id to i1
  br i1 %odd, label %store, label %done
store:
  store i32 %product, ptr addrspace(1) %mine
  br label %done
done:
  ret void
}
