; Lanes leave a loop in different iterations, by conditions that are computed, constant, undefined or inverted.
; RUN: gcnc -mcpu=gfx1010 %s
; RUN: gcnc -mcpu=gfx1010 -mattr=+wavefrontsize64 %s

@table = addrspace(3) global [4 x i32] poison

; A uniform exit and a divergent one share a latch. The counter stays scalar in the loop, and not after it.
define amdgpu_cs float @two_exits(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %search ]
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %search, label %done
search:
  %next = add i32 %i, 1
  %square = mul i32 %i, %i
  %too.small = icmp ult i32 %square, %wanted
  br i1 %too.small, label %head, label %done
done:
  %result = uitofp i32 %i to float
  ret float %result
}

define amdgpu_cs void @leaves_if_true_or_found(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ true, %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

define amdgpu_cs void @stays_if_false_or_not_found(i32 inreg %first, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %started = icmp uge i32 %i, %first
  br i1 %started, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ false, %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

; The branch repeats on true, so the condition is inverted.
define amdgpu_cs void @stays_if_true(i32 inreg %first, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %started = icmp uge i32 %i, %first
  br i1 %started, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %missed = icmp ne i32 %seen, %wanted
  br label %latch
latch:
  %stay = phi i1 [ true, %head ], [ %missed, %probe ]
  br i1 %stay, label %head, label %done
done:
  ret void
}

define amdgpu_cs void @undefined_out_of_range(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ undef, %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

define amdgpu_cs void @constant_expression(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %probe, label %latch
probe:
  %slot = getelementptr i32, ptr addrspace(3) @table, i32 %i
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ icmp ne (ptr addrspace(3) @table, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3))), %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}
