; Before gfx9, LDS needs eight bytes aligned to eight, also when a flat instruction reaches it.
; needs: flat
; launch: entry=test

@rows = internal addrspace(3) global [1024 x [4 x i32]] poison, align 16

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [4 x i32], ptr addrspace(3) @rows, i32 %id
  %flat = addrspacecast ptr addrspace(3) %row to ptr
  %slot = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %wide = zext i32 %id to i64
  %value = mul i64 %wide, 4294967299
  %is_odd = trunc i32 %id to i1
  %global = addrspacecast ptr addrspace(1) %slot to ptr
  %second = getelementptr i32, ptr %flat, i32 1
  %place = select i1 %is_odd, ptr %second, ptr %global
  store volatile i64 %value, ptr %place, align 4
  %back = load volatile i64, ptr %place, align 4
  store i64 %back, ptr addrspace(1) %slot
  ret void
}
