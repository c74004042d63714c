// What device_memory.h needs of HIP.
#pragma once

#include "kinds.h"

#include <hip/hip_runtime_api.h>

static inline int last_device(void) {
    int count;
    DRIVER(hipGetDeviceCount(&count));
    return count - 1;
}

static inline void enter_last_device(void) {
    DRIVER(hipSetDevice(last_device()));
}

/// As on a new thread.
static inline void leave_device(void) {
    DRIVER(hipSetDevice(0));
}

static inline int has_left_device(void) {
    int device;
    DRIVER(hipGetDevice(&device));
    return device == 0;
}

static inline void reset_device(void) {
    DRIVER(hipDeviceReset());
}

static inline void* allocate(Kind kind, size_t bytes) {
    void* made = NULL;
    DRIVER(kind == PINNED    ? hipHostMalloc(&made, bytes, 0)
           : kind == MANAGED ? hipMallocManaged(&made, bytes, hipMemAttachGlobal)
           : kind == POOLED  ? hipMallocAsync(&made, bytes, NULL)
                             : hipMalloc(&made, bytes));
    return made;
}

static inline void release(Kind kind, void* memory) {
    DRIVER(kind == PINNED ? hipHostFree(memory) : hipFree(memory));
}

static inline void copy_and_wait(void* to, const void* from, size_t bytes) {
    DRIVER(hipMemcpy(to, from, bytes, hipMemcpyDefault));
    DRIVER(hipDeviceSynchronize());
}
