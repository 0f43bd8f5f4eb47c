; Bytes travel in dwords with a scalar tail. A chain in which only one PHI of two gains stays whole.
; RUN: gcnc-opt -amdgpu-codegenprepare %s | grep define phi

define <6 x i8> @bytes(i1 %c, <6 x i8> %v) {
entry:
  br i1 %c, label %side, label %end
side:
  br label %end
end:
  %broken = phi <6 x i8> [ zeroinitializer, %entry ], [ %v, %side ]
  ret <6 x i8> %broken
}

define <2 x float> @chain(i1 %c, <2 x float> %v) {
entry:
  br i1 %c, label %side, label %middle
side:
  br i1 %c, label %middle, label %end
middle:
  %first = phi <2 x float> [ zeroinitializer, %entry ], [ %v, %side ]
  br label %end
end:
  %second = phi <2 x float> [ %first, %middle ], [ %v, %side ]
  ret <2 x float> %second
}

; CHECK: define <6 x i8> @bytes(i1 %c, <6 x i8> %v) {
; CHECK:   %largephi.extractslice1 = shufflevector <6 x i8> %v, <6 x i8> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK:   %largephi.extractslice3 = extractelement <6 x i8> %v, i64 4
; CHECK:   %largephi.extractslice5 = extractelement <6 x i8> %v, i64 5
; CHECK:   %0 = phi <4 x i8> [ zeroinitializer, %entry ], [ %largephi.extractslice1, %side ]
; CHECK:   %1 = phi i8 [ 0, %entry ], [ %largephi.extractslice3, %side ]
; CHECK:   %2 = phi i8 [ 0, %entry ], [ %largephi.extractslice5, %side ]
; CHECK:   %largephi.insertslice0 = insertelement <6 x i8> %8, i8 %9, i64 3
; CHECK:   %largephi.insertslice1 = insertelement <6 x i8> %largephi.insertslice0, i8 %1, i64 4
; CHECK:   %largephi.insertslice2 = insertelement <6 x i8> %largephi.insertslice1, i8 %2, i64 5
; CHECK:   ret <6 x i8> %largephi.insertslice2
; CHECK: define <2 x float> @chain(i1 %c, <2 x float> %v) {
; CHECK:   %first = phi <2 x float> [ zeroinitializer, %entry ], [ %v, %side ]
; CHECK:   %second = phi <2 x float> [ %first, %middle ], [ %v, %side ]
