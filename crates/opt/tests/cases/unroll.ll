; Loops over a private array are unrolled, inner first, and the array becomes plain values.
; 0: br i1
; 0: alloca
; 0: extractelement
define amdgpu_kernel void @test(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %table = alloca [3 x [12 x i32]], addrspace(5)
  br label %rows
rows:
  %row = phi i32 [ 0, %entry ], [ %next_row, %row_done ]
  %seed = phi i32 [ %id, %entry ], [ %b, %row_done ]
  br label %columns
columns:
  %column = phi i32 [ 1, %rows ], [ %next_column, %columns ]
  %a = phi i32 [ 1, %rows ], [ %b, %columns ]
  %b = phi i32 [ %seed, %rows ], [ %sum, %columns ]
  %sum = add i32 %a, %b
  %cell = getelementptr [3 x [12 x i32]], ptr addrspace(5) %table, i32 0, i32 %row, i32 %column
  store i32 %sum, ptr addrspace(5) %cell
  %next_column = add i32 %column, 3
  %more_columns = icmp slt i32 %next_column, 12
  br i1 %more_columns, label %columns, label %row_done
row_done:
  %next_row = add i32 %row, 1
  %is_last = icmp eq i32 %row, 2
  br i1 %is_last, label %exit, label %rows
exit:
  %corner = getelementptr [3 x [12 x i32]], ptr addrspace(5) %table, i32 0, i32 2, i32 10
  %value = load i32, ptr addrspace(5) %corner
  %result = xor i32 %value, %a
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %mine
  ret void
}
