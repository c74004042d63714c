#include "memory/gpu/ipc.hpp"

#include "base/settings.hpp"
#include "memory/gpu/allocation_cache.hpp"
#include "memory/gpu/context.hpp"

namespace tutti::memory::gpu {
namespace {

struct Imports {
    std::mutex mutex;
    AllocationCache<std::byte> mappings;
};

std::shared_ptr<std::byte> map_allocation(const Device& device, const IpcHandle& handle) {
    const OnDevice driver(device);
    void* mapped = nullptr;
    // The flag for peer access is 1, but 0 in early releases of ROCm 5, and each refuses the other.
    if (!driver->map.try_call(&mapped, handle, 1) &&
        (driver->vendor() == Vendor::cuda || !driver->map.try_call(&mapped, handle, 0)))
        return nullptr;
    return {static_cast<std::byte*>(mapped), [device](std::byte* start) {
                try {
                    OnDevice(device)->unmap.try_call(start);
                } catch (const std::exception&) {
                    // The context has failed, and its next use says so.
                }
            }};
}

} // namespace

std::optional<Export> try_export(std::span<const std::byte> memory) {
    const bool is_selective = settings().gpu_ipc == 1;
    // Processes that share a GPU take turns on it, and below this size a turn can cost more than staging.
    if (is_selective && std::ssize(memory) < mib)
        return {};
    const std::optional<Allocation> found = find_allocation(memory.data());
    if (!found || !found->holds(memory.data(), std::ssize(memory)))
        return {};
    // HIP's IPC has run only on a mock.
    if (is_selective && found->device.driver->vendor() != Vendor::cuda)
        return {};
    const OnDevice driver(found->device);
    IpcHandle handle{};
    if (!driver->can_export(*found) || !driver->export_memory.try_call(&handle, found->start))
        return {};
    const auto offset = static_cast<Count>(reinterpret_cast<std::uintptr_t>(memory.data()) - found->start);
    return Export{handle, found->id, found->start, found->bytes, offset, static_cast<std::uint64_t>(driver->vendor())};
}

std::shared_ptr<const std::byte> try_import(const Device& device, ProcessName owner, const Export& exported) {
    if (exported.vendor != static_cast<std::uint64_t>(device.driver->vendor()))
        return nullptr;
    auto& imports = Context(device).state<Imports>();
    const std::lock_guard lock(imports.mutex);
    const Allocation theirs{.start = exported.start, .bytes = exported.allocation_bytes, .id = exported.id};
    const auto mapping =
        imports.mappings.find_or_make(owner, theirs, [&] { return map_allocation(device, exported.handle); });
    return mapping ? std::shared_ptr<const std::byte>(mapping, mapping.get() + exported.offset) : nullptr;
}

} // namespace tutti::memory::gpu
