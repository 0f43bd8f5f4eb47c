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
