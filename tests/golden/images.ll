; A sample fetches only the components that are read, and a level of zero needs no address.
; RUN: gcnc -mcpu=tahiti %s
; RUN: gcnc -mcpu=gfx1201 %s

define amdgpu_ps float @green(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s, float %t) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.l.2d.v4f32.f32(i32 15, float %s, float %t, float 0.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %green = extractelement <4 x float> %texel, i32 1
  ret float %green
}

define amdgpu_ps void @count(<8 x i32> inreg %image, i32 %x, i32 %step) {
  %unused = call i32 @llvm.amdgcn.image.atomic.add.1d.i32.i32(i32 %step, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}

; CHECK: green:                                                  | green:
; CHECK:   image_sample_lz v0, v[0:1], s[0:7], s[8:11] dmask:0x2 |   image_sample_lz v0, [v0, v1], s[0:7], s[8:11] dmask:0x2 dim:SQ_RSRC_IMG_2D
; CHECK:   s_waitcnt vmcnt(0)                                    |   s_wait_samplecnt 0x0
; CHECK: count:                                                  | count:
; CHECK:   image_atomic_add v1, v0, s[0:7] dmask:0x1 unorm       |   image_atomic_add_uint v1, v0, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D
; CHECK:   s_endpgm                                              |   s_endpgm
