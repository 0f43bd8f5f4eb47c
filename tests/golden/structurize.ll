; The structurizer's shapes: if and else, a shared block, a loop with two exits, and a return while other lanes wait.
; RUN: gcnc-opt -mcpu=gfx1010 -structurizecfg -si-annotate-control-flow %s

define i32 @if_else(i1 %c, i32 %x) {
entry:
  br i1 %c, label %double, label %halve
double:
  %twice = shl i32 %x, 1
  br label %end
halve:
  %half = lshr i32 %x, 1
  br label %end
end:
  %result = phi i32 [ %twice, %double ], [ %half, %halve ]
  ret i32 %result
}

define i32 @shared_block(i1 %a, i1 %b) {
entry:
  br i1 %a, label %second, label %either
second:
  br i1 %b, label %either, label %neither
either:
  ret i32 1
neither:
  ret i32 0
}

define i32 @two_exits(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i32 %i, %wanted
  br i1 %found, label %end, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %head, label %end
end:
  %result = phi i32 [ %i, %head ], [ -1, %latch ]
  ret i32 %result
}
