// A stand-in for libamdhip64.so.5, on top of the mock of CUDA, whose errors have the same numbers. As in the real one,
// any call starts it, and a thread's device is the first until it chooses another.
#include "mock/machine.hpp"

#include <hip/hip_runtime_api.h>

#include <cstring>
#include <utility>

namespace {

thread_local int current_device = 0;
thread_local hipError_t last_error = hipSuccess;

hipError_t answer(CUresult result) {
    cuInit(0);
    return result == CUDA_SUCCESS ? hipSuccess : last_error = static_cast<hipError_t>(result);
}

/// Makes the device's context on first use.
template <typename Function, typename... Arguments>
hipError_t on_device(Function function, Arguments... arguments) {
    const std::lock_guard lock(mock::machine().mutex);
    CUcontext context = &mock::machine().primary.at(current_device);
    cuInit(0);
    if (context->id == 0)
        cuDevicePrimaryCtxRetain(&context, current_device);
    cuCtxSetCurrent(context);
    return answer(function(arguments...));
}

mock::Block find_block(const void* address) {
    const std::lock_guard lock(mock::machine().mutex);
    return mock::machine().find(reinterpret_cast<CUdeviceptr>(address));
}

template <typename To>
To as(const void* pointer) {
    return reinterpret_cast<To>(const_cast<void*>(pointer));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): they are HIP's

extern "C" int hsa_system_get_info(int /*attribute*/, void* /*value*/) {
    constexpr int not_initialized = 0x100b;
    const std::lock_guard lock(mock::machine().mutex);
    return mock::machine().is_started ? 0 : not_initialized;
}

hipError_t hipInit(unsigned /*flags*/) {
    return answer(CUDA_SUCCESS);
}

hipError_t hipGetLastError() {
    return std::exchange(last_error, hipSuccess);
}

const char* hipGetErrorString(hipError_t error) {
    const char* text = nullptr;
    cuGetErrorString(static_cast<CUresult>(error), &text);
    return text;
}

hipError_t hipGetDeviceCount(int* count) {
    return answer(cuDeviceGetCount(count));
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
    *device = ordinal;
    return answer(CUDA_SUCCESS);
}

hipError_t hipDeviceGetName(char* name, int room, hipDevice_t device) {
    return answer(cuDeviceGetName(name, room, device));
}

hipError_t hipDeviceGetPCIBusId(char* bus_id, int room, int device) {
    return answer(cuDeviceGetPCIBusId(bus_id, room, device));
}

hipError_t hipGetDevice(int* device) {
    return hipDeviceGet(device, current_device);
}

hipError_t hipSetDevice(int device) {
    return hipDeviceGet(&current_device, device);
}

hipError_t hipDeviceReset() {
    return on_device(cuDevicePrimaryCtxReset, current_device);
}

hipError_t hipDeviceSynchronize() {
    return on_device(cuCtxSynchronize);
}

hipError_t hipMalloc(void** address, size_t bytes) {
    return on_device(cuMemAlloc, as<CUdeviceptr*>(address), bytes);
}

hipError_t hipMallocAsync(void** address, size_t bytes, hipStream_t stream) {
    return on_device(cuMemAllocAsync, as<CUdeviceptr*>(address), bytes, as<CUstream>(stream));
}

hipError_t hipMallocManaged(void** address, size_t bytes, unsigned flags) {
    return on_device(cuMemAllocManaged, as<CUdeviceptr*>(address), bytes, flags);
}

hipError_t hipHostMalloc(void** address, size_t bytes, unsigned flags) {
    if (flags != 0 && flags != (hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent))
        return answer(CUDA_ERROR_INVALID_VALUE);
    return on_device(cuMemHostAlloc, address, bytes, flags);
}

hipError_t hipFree(void* address) {
    return on_device(cuMemFree, as<CUdeviceptr>(address));
}

hipError_t hipHostFree(void* address) {
    return hipFree(address);
}

hipError_t hipDrvPointerGetAttributes(unsigned count, hipPointer_attribute* attributes, void** values,
                                      hipDeviceptr_t address) {
    const mock::Block block = find_block(address);
    for (unsigned index = 0; index < count && address; ++index) {
        const auto give = [&](auto value) { std::memcpy(values[index], &value, sizeof value); };
        if (attributes[index] == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            give(block.kind == mock::Kind::none ? -2 : block.device);
        else if (attributes[index] == HIP_POINTER_ATTRIBUTE_HOST_POINTER)
            give(block.kind == mock::Kind::none || block.is_on_device() ? 0 : as<std::uintptr_t>(address));
        else if (attributes[index] == HIP_POINTER_ATTRIBUTE_IS_MANAGED)
            give(block.kind == mock::Kind::managed);
        else if (attributes[index] == HIP_POINTER_ATTRIBUTE_BUFFER_ID)
            give(static_cast<std::uint32_t>(block.id));
        else
            return answer(CUDA_ERROR_NOT_SUPPORTED);
    }
    return answer(address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes, hipDeviceptr_t address) {
    const mock::Block block = find_block(address);
    *start = reinterpret_cast<void*>(block.start);
    *bytes = block.bytes;
    return answer(block.kind == mock::Kind::none ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS);
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* address) {
    return on_device(cuIpcGetMemHandle, as<CUipcMemHandle*>(handle), as<CUdeviceptr>(address));
}

hipError_t hipIpcOpenMemHandle(void** address, hipIpcMemHandle_t handle, unsigned flags) {
    static_assert(sizeof handle == sizeof(CUipcMemHandle));
    if (flags != hipIpcMemLazyEnablePeerAccess)
        return answer(CUDA_ERROR_INVALID_VALUE);
    return on_device(cuIpcOpenMemHandle, as<CUdeviceptr*>(address), *as<CUipcMemHandle*>(&handle),
                     CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
}

hipError_t hipIpcCloseMemHandle(void* address) {
    return on_device(cuIpcCloseMemHandle, as<CUdeviceptr>(address));
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
    static_assert(hipStreamNonBlocking == CU_STREAM_NON_BLOCKING);
    return on_device(cuStreamCreate, as<CUstream*>(stream), flags);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return on_device(cuStreamSynchronize, as<CUstream>(stream));
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
    static_assert(hipEventDisableTiming == CU_EVENT_DISABLE_TIMING);
    return on_device(cuEventCreate, as<CUevent*>(event), flags);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return on_device(cuEventRecord, as<CUevent>(event), as<CUstream>(stream));
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return on_device(cuEventSynchronize, as<CUevent>(event));
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/) {
    return on_device(cuMemcpy, as<CUdeviceptr>(to), as<CUdeviceptr>(from), bytes);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    if (kind != hipMemcpyDefault)
        return hipErrorInvalidMemcpyDirection;
    return on_device(cuMemcpyAsync, as<CUdeviceptr>(to), as<CUdeviceptr>(from), bytes, as<CUstream>(stream));
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
    const CUDA_MEMCPY2D rows{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = as<CUdeviceptr>(from),
                             .srcPitch = from_pitch,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = as<CUdeviceptr>(to),
                             .dstPitch = to_pitch,
                             .WidthInBytes = width,
                             .Height = height};
    return kind == hipMemcpyDefault ? on_device(cuMemcpy2DAsync, &rows, as<CUstream>(stream))
                                    : hipErrorInvalidMemcpyDirection;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
    return on_device(cuModuleLoadData, as<CUmodule*>(module), image);
}

hipError_t hipModuleGetFunction(hipFunction_t* kernel, hipModule_t module, const char* name) {
    return on_device(cuModuleGetFunction, as<CUfunction*>(kernel), as<CUmodule>(module), name);
}

hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned columns, unsigned rows, unsigned layers,
                                 unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                                 hipStream_t stream, void** arguments, void** extra) {
    return on_device(cuLaunchKernel, as<CUfunction>(kernel), columns, rows, layers, threads, threads_y, threads_z,
                     shared, as<CUstream>(stream), arguments, extra);
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
