; Divergent control flow, alone and with whole-wave mode. Each case is a function from a work-item's id to a number.

; Whole-wave mode must not reach back into the two sides, each of which would overwrite the other's lanes.
define internal i32 @whole_wave_after_join(i32 %id) {
entry:
  %odd = trunc i32 %id to i1
  br i1 %odd, label %add, label %multiply
add:
  call void asm sideeffect "s_nop 0", ""()
  %sum = add i32 %id, 100
  br label %join
multiply:
  call void asm sideeffect "s_nop 1", ""()
  %product = mul i32 %id, 1000
  br label %join
join:
  %merged = phi i32 [ %sum, %add ], [ %product, %multiply ]
  %next = add i32 %merged, 1
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %next)
  ret i32 %result
}

; Lane 0 is switched off, and still computes its 7 * 3 for the others to read.
define internal i32 @reads_inactive_lane(i32 %id) {
entry:
  %odd = trunc i32 %id to i1
  br i1 %odd, label %read, label %join
read:
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 7)
  %tripled = mul i32 %filled, 3
  %first = call i32 @llvm.amdgcn.readlane.i32(i32 %tripled, i32 0)
  %sum = add i32 %first, %tripled
  %kept = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  br label %join
join:
  %result = phi i32 [ %id, %entry ], [ %kept, %read ]
  ret i32 %result
}

; One case falls into another, one repeats the loop, and the default leaves it with the state of that moment.
define internal i32 @switch_in_loop(i32 %id) {
entry:
  br label %head
head:
  %state = phi i32 [ %id, %entry ], [ %halved, %halve ], [ %bumped, %bump ]
  %steps = phi i32 [ 0, %entry ], [ %more, %halve ], [ %more, %bump ]
  %more = add i32 %steps, 1
  %key = urem i32 %state, 5
  switch i32 %key, label %done [ i32 1, label %triple  i32 2, label %halve  i32 4, label %bump ]
triple:
  %tripled = mul i32 %state, 3
  br label %bump
bump:
  %base = phi i32 [ %state, %head ], [ %tripled, %triple ]
  %bumped = add i32 %base, 1
  br label %head
halve:
  %halved = lshr i32 %state, 1
  br label %head
done:
  %scaled = mul i32 %state, 100
  %result = add i32 %scaled, %steps
  ret i32 %result
}
