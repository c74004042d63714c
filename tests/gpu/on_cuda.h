// What device_memory.h needs of CUDA.
#pragma once

#include "kinds.h"

#include <cuda.h>

static inline int last_device(void) {
    int count;
    DRIVER(cuInit(0));
    DRIVER(cuDeviceGetCount(&count));
    return count - 1;
}

static inline void enter_last_device(void) {
    CUcontext context;
    DRIVER(cuDevicePrimaryCtxRetain(&context, last_device()));
    DRIVER(cuCtxSetCurrent(context));
}

/// As on a new thread.
static inline void leave_device(void) {
    DRIVER(cuCtxSetCurrent(NULL));
}

static inline int has_left_device(void) {
    CUcontext context;
    DRIVER(cuCtxGetCurrent(&context));
    return context == NULL;
}

static inline void reset_device(void) {
    DRIVER(cuDevicePrimaryCtxReset(last_device()));
}

static inline int is_first_device_active(void) {
    unsigned flags;
    int is_active;
    DRIVER(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    return is_active;
}

static inline void* allocate(Kind kind, size_t bytes) {
    CUdeviceptr made = 0;
    void* pinned = NULL;
    DRIVER(kind == PINNED    ? cuMemHostAlloc(&pinned, bytes, 0)
           : kind == MANAGED ? cuMemAllocManaged(&made, bytes, CU_MEM_ATTACH_GLOBAL)
           : kind == POOLED  ? cuMemAllocAsync(&made, bytes, NULL)
                             : cuMemAlloc(&made, bytes));
    return pinned ? pinned : (void*)made;
}

static inline void release(Kind kind, void* memory) {
    DRIVER(kind == PINNED ? cuMemFreeHost(memory) : cuMemFree((CUdeviceptr)memory));
}

static inline void copy_and_wait(void* to, const void* from, size_t bytes) {
    DRIVER(cuMemcpy((CUdeviceptr)to, (CUdeviceptr)from, bytes));
    DRIVER(cuCtxSynchronize());
}
