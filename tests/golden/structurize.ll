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

; CHECK: define i32 @if_else(i1 %c, i32 %x) {
; CHECK: entry:
; CHECK:   %0 = call { i1, i32 } @llvm.amdgcn.if.i32(i1 %c)
; CHECK:   %1 = extractvalue { i1, i32 } %0, 0
; CHECK:   %2 = extractvalue { i1, i32 } %0, 1
; CHECK:   br i1 %1, label %double, label %Flow
; CHECK: double:
; CHECK:   %twice = shl i32 %x, 1
; CHECK:   br label %Flow
; CHECK: Flow:
; CHECK:   %3 = phi i32 [ %twice, %double ], [ poison, %entry ]
; CHECK:   %4 = call { i1, i32 } @llvm.amdgcn.else.i32.i32(i32 %2)
; CHECK:   %5 = extractvalue { i1, i32 } %4, 0
; CHECK:   %6 = extractvalue { i1, i32 } %4, 1
; CHECK:   br i1 %5, label %halve, label %end
; CHECK: halve:
; CHECK:   %half = lshr i32 %x, 1
; CHECK:   br label %end
; CHECK: end:
; CHECK:   %result = phi i32 [ %half, %halve ], [ %3, %Flow ]
; CHECK:   call void @llvm.amdgcn.end.cf.i32(i32 %6)
; CHECK:   ret i32 %result
; CHECK: }
; CHECK: define i32 @shared_block(i1 %a, i1 %b) {
; CHECK: entry:
; CHECK:   %0 = call { i1, i32 } @llvm.amdgcn.if.i32(i1 %a)
; CHECK:   %1 = extractvalue { i1, i32 } %0, 0
; CHECK:   %2 = extractvalue { i1, i32 } %0, 1
; CHECK:   br i1 %1, label %second, label %Flow1
; CHECK: second:
; CHECK:   %3 = xor i1 %b, true
; CHECK:   %4 = call { i1, i32 } @llvm.amdgcn.if.i32(i1 %3)
; CHECK:   %5 = extractvalue { i1, i32 } %4, 0
; CHECK:   %6 = extractvalue { i1, i32 } %4, 1
; CHECK:   br i1 %5, label %neither, label %Flow
; CHECK: neither:
; CHECK:   br label %Flow
; CHECK: Flow:
; CHECK:   %7 = phi i32 [ 0, %neither ], [ poison, %second ]
; CHECK:   %8 = phi i1 [ false, %neither ], [ true, %second ]
; CHECK:   call void @llvm.amdgcn.end.cf.i32(i32 %6)
; CHECK:   br label %Flow1
; CHECK: Flow1:
; CHECK:   %9 = phi i32 [ %7, %Flow ], [ poison, %entry ]
; CHECK:   %10 = phi i1 [ %8, %Flow ], [ true, %entry ]
; CHECK:   call void @llvm.amdgcn.end.cf.i32(i32 %2)
; CHECK:   %11 = call { i1, i32 } @llvm.amdgcn.if.i32(i1 %10)
; CHECK:   %12 = extractvalue { i1, i32 } %11, 0
; CHECK:   %13 = extractvalue { i1, i32 } %11, 1
; CHECK:   br i1 %12, label %either, label %UnifiedReturnBlock
; CHECK: either:
; CHECK:   br label %UnifiedReturnBlock
; CHECK: UnifiedReturnBlock:
; CHECK:   %UnifiedRetVal = phi i32 [ 1, %either ], [ %9, %Flow1 ]
; CHECK:   call void @llvm.amdgcn.end.cf.i32(i32 %13)
; CHECK:   ret i32 %UnifiedRetVal
; CHECK: }
; CHECK: define i32 @two_exits(i32 inreg %limit, i32 %wanted) {
; CHECK: entry:
; CHECK:   br label %head
; CHECK: head:
; CHECK:   %phi.broken = phi i32 [ %8, %Flow ], [ 0, %entry ]
; CHECK:   %i = phi i32 [ 0, %entry ], [ %5, %Flow ]
; CHECK:   %found = icmp eq i32 %i, %wanted
; CHECK:   %0 = xor i1 %found, true
; CHECK:   %1 = call { i1, i32 } @llvm.amdgcn.if.i32(i1 %0)
; CHECK:   %2 = extractvalue { i1, i32 } %1, 0
; CHECK:   %3 = extractvalue { i1, i32 } %1, 1
; CHECK:   br i1 %2, label %latch, label %Flow
; CHECK: latch:
; CHECK:   %next = add i32 %i, 1
; CHECK:   %more = icmp ult i32 %next, %limit
; CHECK:   %4 = xor i1 %more, true
; CHECK:   br label %Flow
; CHECK: Flow:
; CHECK:   %5 = phi i32 [ %next, %latch ], [ poison, %head ]
; CHECK:   %6 = phi i32 [ -1, %latch ], [ %i, %head ]
; CHECK:   %7 = phi i1 [ %4, %latch ], [ true, %head ]
; CHECK:   call void @llvm.amdgcn.end.cf.i32(i32 %3)
; CHECK:   %8 = call i32 @llvm.amdgcn.if.break.i32(i1 %7, i32 %phi.broken)
; CHECK:   %9 = call i1 @llvm.amdgcn.loop.i32(i32 %8)
; CHECK:   br i1 %9, label %end, label %head
; CHECK: end:
; CHECK:   %result = phi i32 [ %6, %Flow ]
; CHECK:   call void @llvm.amdgcn.end.cf.i32(i32 %8)
; CHECK:   ret i32 %result
; CHECK: }
; CHECK: declare { i1, i32 } @llvm.amdgcn.else.i32.i32(i32)
; CHECK: declare void @llvm.amdgcn.end.cf.i32(i32)
; CHECK: declare i32 @llvm.amdgcn.if.break.i32(i1, i32)
; CHECK: declare { i1, i32 } @llvm.amdgcn.if.i32(i1)
; CHECK: declare i1 @llvm.amdgcn.loop.i32(i32)
