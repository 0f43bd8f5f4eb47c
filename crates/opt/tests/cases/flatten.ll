; Cheap arms become selects and two tests become one. A division by a variable stays behind its test.
; 1: br i1
; 2: select i1
define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %up, label %down
up:
  %more = add i32 %n, 1
  br label %chosen
down:
  %less = xor i32 %n, %id
  br label %chosen
chosen:
  %x = phi i32 [ %more, %up ], [ %less, %down ]
  %nonzero = icmp ne i32 %id, 0
  br i1 %nonzero, label %second, label %done
second:
  %small = icmp ult i32 %id, 40
  br i1 %small, label %divide, label %done
divide:
  %quotient = udiv i32 %x, %id
  br label %done
done:
  %result = phi i32 [ 0, %chosen ], [ 0, %second ], [ %quotient, %divide ]
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %mine
  ret void
}
