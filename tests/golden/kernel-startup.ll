; A kernel asks for the inputs that its code and its callees read, whatever its attributes claim.
; RUN: gcnc -mcpu=gfx1010 %s | grep user_sgpr system_ kernarg_size
; RUN: gcnc -mcpu=gfx1100 %s | grep user_sgpr system_ kernarg_size

define internal i32 @depth() noinline {
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  ret i32 %z
}

define amdgpu_kernel void @k(i8 %small, ptr addrspace(1) %out) "amdgpu-no-workitem-id-y" {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @depth()
  %sum = add i32 %y, %z
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; CHECK:     .amdhsa_kernarg_size 16                                |     .amdhsa_kernarg_size 16
; CHECK:     .amdhsa_user_sgpr_count 6                              |     .amdhsa_user_sgpr_count 14
; CHECK:     .amdhsa_user_sgpr_private_segment_buffer 1             |     .amdhsa_user_sgpr_dispatch_ptr 0
; CHECK:     .amdhsa_user_sgpr_dispatch_ptr 0                       |     .amdhsa_user_sgpr_queue_ptr 0
; CHECK:     .amdhsa_user_sgpr_queue_ptr 0                          |     .amdhsa_user_sgpr_kernarg_segment_ptr 1
; CHECK:     .amdhsa_user_sgpr_kernarg_segment_ptr 1                |     .amdhsa_user_sgpr_dispatch_id 0
; CHECK:     .amdhsa_user_sgpr_dispatch_id 0                        |     .amdhsa_user_sgpr_private_segment_size 0
; CHECK:     .amdhsa_user_sgpr_flat_scratch_init 0                  |     .amdhsa_system_sgpr_workgroup_id_x 1
; CHECK:     .amdhsa_user_sgpr_private_segment_size 0               |     .amdhsa_system_sgpr_workgroup_id_y 0
; CHECK:     .amdhsa_system_sgpr_workgroup_id_x 1                   |     .amdhsa_system_sgpr_workgroup_id_z 1
; CHECK:     .amdhsa_system_sgpr_workgroup_id_y 0                   |     .amdhsa_system_sgpr_workgroup_info 0
; CHECK:     .amdhsa_system_sgpr_workgroup_id_z 1                   |     .amdhsa_system_vgpr_workitem_id 1
; CHECK:     .amdhsa_system_sgpr_workgroup_info 0                   |
; CHECK:     .amdhsa_system_sgpr_private_segment_wavefront_offset 1 |
; CHECK:     .amdhsa_system_vgpr_workitem_id 1                      |
