// Puts the buffers of a test that knows nothing of GPUs on one. The mock lets any address stand for device memory, so
// there the layer from generate_aliases.py moves them all. On a real GPU, or with MOCK_GPU_HEAP set, the test's heap
// is managed memory instead.
#include "relocation.h"

#include "mock/control.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

uintptr_t alias_offset;
/// No thread has it as its current one, except while it allocates.
static CUcontext context;

__attribute__((constructor)) static void start_driver(void) {
    int count = 0;
    if (cuInit(0) || cuDeviceGetCount(&count) || cuDevicePrimaryCtxRetain(&context, count - 1))
        abort();
    if (dlsym(dlopen(NULL, RTLD_LAZY), "mock_gpu") && !getenv("MOCK_GPU_HEAP"))
        alias_offset = MOCK_GPU_ALIAS;
}

/// 0 for other memory.
static size_t managed_bytes(void* memory) {
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    size_t bytes = 0;
    void* answer = &bytes;
    return memory && !alias_offset && cuPointerGetAttributes(1, &asked, &answer, (CUdeviceptr)memory) == 0 ? bytes : 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's --wrap chooses the names

void* __real_malloc(size_t bytes);
void* __real_calloc(size_t count, size_t bytes);
void* __real_realloc(void* memory, size_t bytes);
void __real_free(void* memory);

/// A test of huge counts touches little of its memory, but a GPU would have to hold it all.
static int stays_on_host(size_t bytes) {
    return alias_offset || bytes == 0 || bytes > 256 << 20;
}

void* __wrap_malloc(size_t bytes) {
    if (stays_on_host(bytes))
        return __real_malloc(bytes);
    CUdeviceptr made = 0;
    CUcontext popped;
    cuCtxPushCurrent(context);
    cuMemAllocManaged(&made, bytes, CU_MEM_ATTACH_GLOBAL);
    cuCtxPopCurrent(&popped);
    return (void*)made;
}

void* __wrap_calloc(size_t count, size_t bytes) {
    return stays_on_host(count * bytes) ? __real_calloc(count, bytes)
                                        : memset(__wrap_malloc(count * bytes), 0, count * bytes);
}

void __wrap_free(void* memory) {
    if (managed_bytes(memory) > 0)
        cuMemFree((CUdeviceptr)memory);
    else
        __real_free(memory);
}

void* __wrap_realloc(void* memory, size_t bytes) {
    const size_t had = managed_bytes(memory);
    if (had == 0)
        return __real_realloc(memory, bytes);
    void* moved = memcpy(__wrap_malloc(bytes), memory, had < bytes ? had : bytes);
    __wrap_free(memory);
    return moved;
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
