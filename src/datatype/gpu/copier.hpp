#pragma once

#include "datatype/cursor.hpp"
#include "datatype/gpu/kernel_arguments.hpp"
#include "memory/gpu/staging.hpp"

namespace tutti::datatype {

/// The GPU memory at either end of the first element's data, if there is any.
std::optional<memory::gpu::Allocation> find_gpu_memory(const Datatype& type, const std::byte* base);

/// Has a GPU copy between a cursor's next bytes and their packed form. It touches only data, since the program or
/// another receive may own the gaps.
class GpuCopier {
public:
    enum class Way : std::uint8_t { pack, unpack };

    GpuCopier(const memory::gpu::Allocation& allocation, Way way, Cursor& cursor, const std::byte* base)
        : allocation_(allocation), staging_(allocation.device), way_(way), cursor_(cursor), base_(base) {}

    memory::gpu::Staging& staging() { return staging_; }

    /// Starts the copies to or from a staging buffer, and marks it. Those of its last use must be over.
    void start(int buffer, Count bytes);
    /// Whether the packed form of `bytes` may lie on the device. CUDA may refuse a pitched copy within a device.
    bool takes_device_memory(Count bytes) const;
    /// Copies to or from such memory, or between one run and pinned memory. It waits.
    void copy(const std::byte* packed, Count bytes);

private:
    void start(const std::byte* packed, Count bytes, int table);
    void add(Rows rows);
    void start_by_driver(const Rows& rows);
    void flush_table();

    memory::gpu::Allocation allocation_;
    memory::gpu::Staging staging_;
    Way way_;
    Cursor& cursor_;
    const std::byte* base_;
    /// What a kernel is yet to be given. Null if there are no kernels.
    Rows* table_ = nullptr;
    std::size_t entries_ = 0;
};

} // namespace tutti::datatype
