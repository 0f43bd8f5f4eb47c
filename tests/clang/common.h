// What the kernels here need of a device library.

#define ITEM ((unsigned)__builtin_amdgcn_workitem_id_x())
#define GROUP_SIZE ((unsigned)__builtin_amdgcn_workgroup_size_x())
#define ID (__builtin_amdgcn_workgroup_id_x() * GROUP_SIZE + ITEM)
#define BARRIER()                                              \
    do {                                                       \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
        __builtin_amdgcn_s_barrier();                          \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
    } while (0)
