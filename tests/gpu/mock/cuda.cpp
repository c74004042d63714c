// A stand-in for libcuda.so.1. Its device memory faults when the host touches it, its work happens only when it is
// waited for, it uses freed addresses again, and it refuses a call in the wrong context.
#include "mock/machine.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

using mock::Block;
using mock::Kind;

mock::Machine& state = mock::machine();
thread_local std::array<CUcontext, 8> context_stack;
thread_local std::size_t context_depth = 0;

unsigned long long current_id() {
    return context_depth == 0 ? 0 : context_stack.at(context_depth - 1)->id;
}

template <typename Body>
CUresult started(Body body) {
    const std::lock_guard lock(state.mutex);
    return state.is_started ? body() : CUDA_ERROR_NOT_INITIALIZED;
}

template <typename Body>
CUresult in_context(Body body) {
    return started([&] { return current_id() == 0 ? CUDA_ERROR_INVALID_CONTEXT : body(); });
}

template <typename Body>
CUresult on_stream(CUstream stream, Body body) {
    return in_context(
        [&] { return stream && stream->context_id == current_id() ? body() : CUDA_ERROR_INVALID_HANDLE; });
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes, Kind kind, int error, const mock::Origin& origin = {}) {
    return in_context([&] {
        if (error != 0)
            return static_cast<CUresult>(error);
        const auto device = static_cast<int>(context_stack.at(context_depth - 1) - state.primary.data());
        *address = state.allocate(kind, bytes, device, origin);
        return *address != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    });
}

char* backing_of(CUdeviceptr address, std::size_t bytes) {
    return state.backing_of(address, bytes);
}

void count_if_staged(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
    state.control.bytes_staged += state.find(to).is_on_device() != state.find(from).is_on_device() ? bytes : 0;
}

CUresult copy_now(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
    if (!backing_of(to, bytes) || !backing_of(from, bytes))
        return CUDA_ERROR_INVALID_VALUE;
    std::memcpy(backing_of(to, bytes), backing_of(from, bytes), bytes);
    return CUDA_SUCCESS;
}

/// The numbers of the visible devices, as digits. Only the listing heeds them.
std::string visible_devices() {
    const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
    std::string digits = chosen ? chosen : "01";
    std::erase(digits, ',');
    return digits;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): they are CUDA's

CUresult cuInit(unsigned /*flags*/) {
    const std::lock_guard lock(state.mutex);
    state.is_started = true;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "an error of the mock's";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = static_cast<int>(visible_devices().size());
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice /*device*/) {
    std::snprintf(name, room, "Mock GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* bus_id, int room, CUdevice device) {
    std::snprintf(bus_id, room, "0000:%cA:00.0", visible_devices().at(device));
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    return *value != 0 || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? CUDA_SUCCESS
                                                                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return started([&] { return *device = ordinal, CUDA_SUCCESS; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return started([&] {
        *context = &state.primary.at(device);
        if ((*context)->references++ == 0 || (*context)->id == 0)
            (*context)->id = ++state.last_id;
        return CUDA_SUCCESS;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return started(
        [&] { return --state.primary.at(device).references == 0 ? cuDevicePrimaryCtxReset(device) : CUDA_SUCCESS; });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    return started([&] {
        for (const auto& [address, block] : std::map(state.blocks))
            if (block.device == device && block.kind != Kind::pooled)
                state.free(address);
        return state.primary.at(device).id = 0, CUDA_SUCCESS;
    });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* /*flags*/, int* is_active) {
    return started([&] { return *is_active = state.primary.at(device).id != 0, CUDA_SUCCESS; });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
    return started([&] { return (*id = context->id) != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED; });
}

CUresult cuCtxPushCurrent(CUcontext context) {
    context_stack.at(context_depth++) = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
    *context = context_stack.at(--context_depth);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    context_depth -= context_depth > 0 ? 1 : 0;
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    *context = context_depth == 0 ? nullptr : context_stack.at(context_depth - 1);
    return CUDA_SUCCESS;
}

/// It leaves Tutti's streams alone, which so must have been waited for.
CUresult cuCtxSynchronize() {
    return in_context([] { return CUDA_SUCCESS; });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
    return allocate(address, bytes, Kind::device, state.control.allocation_error);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream /*stream*/) {
    return allocate(address, bytes, Kind::pooled, state.control.allocation_error);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned /*flags*/) {
    return allocate(address, bytes, Kind::managed, 0);
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
    return allocate(reinterpret_cast<CUdeviceptr*>(address), bytes, Kind::pinned, state.control.pinning_error);
}

CUresult cuMemFree(CUdeviceptr address) {
    return started([&] { return state.free(address), CUDA_SUCCESS; });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
    return in_context([&] {
        const Block block = state.find(address);
        std::memcpy(handle, &block.origin, sizeof block.origin);
        return block.kind == Kind::device && block.start == address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
    mock::Origin origin;
    std::memcpy(static_cast<void*>(&origin), &handle, sizeof origin);
    if (flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS || origin.process == getpid())
        return CUDA_ERROR_INVALID_VALUE;
    const std::lock_guard lock(state.mutex);
    for (const auto& [start, block] : state.blocks)
        if (block.origin.process == origin.process && block.origin.start == origin.start)
            return CUDA_ERROR_ALREADY_MAPPED;
    return allocate(address, origin.bytes, Kind::imported, state.control.import_error, origin);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    return in_context(
        [&] { return state.find(address).kind == Kind::imported ? cuMemFree(address) : CUDA_ERROR_INVALID_VALUE; });
}

CUresult cuMemFreeHost(void* address) {
    return cuMemFree(reinterpret_cast<CUdeviceptr>(address));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
    return started([&] {
        const Block block = state.find(address);
        const bool is_known = block.kind != Kind::none;
        for (unsigned index = 0; index < count; ++index) {
            const auto give = [&](auto value) { std::memcpy(values[index], &value, sizeof value); };
            if (attributes[index] == CU_POINTER_ATTRIBUTE_CONTEXT)
                give(is_known && block.kind != Kind::pooled
                         ? reinterpret_cast<std::uintptr_t>(&state.primary.at(block.device))
                         : 0);
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
                give(!is_known ? 0 : block.kind == Kind::pinned ? int{CU_MEMORYTYPE_HOST} : int{CU_MEMORYTYPE_DEVICE});
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
                give(block.kind == Kind::managed);
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE)
                give(block.kind == Kind::device);
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
                give(is_known ? block.device : -2);
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_BUFFER_ID)
                give(block.id);
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
                give(block.start);
            else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
                give(block.bytes);
            else
                return CUDA_ERROR_INVALID_VALUE;
        }
        return CUDA_SUCCESS;
    });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    return in_context([&] {
        *stream = &state.streams.emplace_back(CUstream_st{current_id()});
        return flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return on_stream(stream, [&] {
        stream->run_until(stream->done + stream->queued.size());
        return static_cast<CUresult>(state.control.waiting_error);
    });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    return in_context([&] {
        *event = &state.events.emplace_back(CUevent_st{current_id()});
        return flags == CU_EVENT_DISABLE_TIMING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return on_stream(stream, [&] {
        event->stream = stream;
        event->position = stream->done + stream->queued.size();
        return event->context_id == stream->context_id ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    });
}

CUresult cuEventSynchronize(CUevent event) {
    return in_context([&] {
        if (event->stream)
            event->stream->run_until(event->position);
        return static_cast<CUresult>(state.control.waiting_error);
    });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return on_stream(stream, [&] {
        count_if_staged(to, from, bytes);
        stream->queued.emplace_back([=] { copy_now(to, from, bytes); });
        return backing_of(to, bytes) && backing_of(from, bytes) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* given, CUstream stream) {
    return on_stream(stream, [&, rows = *given] {
        const auto fits = [&](CUdeviceptr first, std::size_t pitch) {
            return pitch >= rows.WidthInBytes && backing_of(first, (rows.Height - 1) * pitch + rows.WidthInBytes);
        };
        if (rows.srcMemoryType != CU_MEMORYTYPE_UNIFIED || rows.dstMemoryType != CU_MEMORYTYPE_UNIFIED ||
            (rows.srcXInBytes | rows.srcY | rows.dstXInBytes | rows.dstY) != 0 ||
            !fits(rows.srcDevice, rows.srcPitch) || !fits(rows.dstDevice, rows.dstPitch))
            return CUDA_ERROR_INVALID_VALUE;
        // The real one may refuse that.
        if (state.find(rows.srcDevice).is_on_device() && state.find(rows.dstDevice).is_on_device())
            return CUDA_ERROR_INVALID_VALUE;
        count_if_staged(rows.dstDevice, rows.srcDevice, rows.WidthInBytes * rows.Height);
        stream->queued.emplace_back([rows] {
            char* to = backing_of(rows.dstDevice, 0);
            const char* from = backing_of(rows.srcDevice, 0);
            for (std::size_t row = 0; row < rows.Height; ++row)
                std::memcpy(to + row * rows.dstPitch, from + row * rows.srcPitch, rows.WidthInBytes);
        });
        return CUDA_SUCCESS;
    });
}

/// The image is the source, from compiler.cpp.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return in_context([&] {
        *module = reinterpret_cast<CUmodule>(current_id());
        return std::strstr(static_cast<const char*>(image), "__global__") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
    });
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* name) {
    *kernel = mock::find_kernel(name);
    return *kernel && module == reinterpret_cast<CUmodule>(current_id()) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned columns, unsigned rows, unsigned layers, unsigned threads,
                        unsigned threads_y, unsigned threads_z, unsigned /*shared*/, CUstream stream, void** arguments,
                        void** /*extra*/) {
    return on_stream(stream, [&] {
        if (columns == 0 || rows == 0 || rows > UINT16_MAX || threads > 1024 || layers * threads_y * threads_z != 1)
            return CUDA_ERROR_INVALID_VALUE;
        ++state.control.kernels;
        stream->queued.push_back(mock::prepare_kernel(kernel, columns, rows, threads, arguments[0]));
        return CUDA_SUCCESS;
    });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    return in_context([&] { return copy_now(to, from, bytes); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
    return cuMemcpy(to, reinterpret_cast<CUdeviceptr>(from), bytes);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
    return cuMemcpy(reinterpret_cast<CUdeviceptr>(to), from, bytes);
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
