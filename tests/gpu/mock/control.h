// What the mock drivers have beside their vendors' functions.
#pragma once

#include <stddef.h>
#include <stdint.h>

/// Any host address plus this is device memory, with the host's behind it. No such address is valid on the host.
#define MOCK_GPU_ALIAS ((uintptr_t)1 << 60)

#ifdef __cplusplus
extern "C" {
#endif

struct MockGpu {
    // The errors that these give from now on.
    int pinning_error;
    int allocation_error;
    int import_error;
    /// From waiting for a stream or an event, as after a kernel has crashed.
    int waiting_error;

    // What the process has now.
    size_t pinned_bytes;
    size_t imported_bytes;

    // What it has done so far.
    size_t imports;
    size_t kernels;
    /// By copies between the host and a device, either way.
    size_t bytes_staged;
};

/// For use while no other thread is in the driver.
__attribute__((visibility("default"))) struct MockGpu* mock_gpu(void);
/// The host memory behind some device memory, and its buffer id. Null for any other memory.
__attribute__((visibility("default"))) void* mock_gpu_backing(const void* address, uint64_t* id);

#ifdef __cplusplus
}
#endif
