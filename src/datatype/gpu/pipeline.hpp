#pragma once

#include "datatype/buffer.hpp"
#include "datatype/gpu/copier.hpp"

// Packing and unpacking GPU memory, in pieces that pass through pinned buffers while the next is being copied.
namespace tutti::datatype {

/// Packs the next `bytes` of a cursor.
class GpuReader {
public:
    GpuReader(const memory::gpu::Allocation& allocation, Cursor& cursor, const std::byte* base, Count bytes);

    /// It stays until the next call. Empty at the end.
    std::span<const std::byte> next_piece();

private:
    void start_piece(int buffer);

    GpuCopier copier_;
    Count unstarted_;
    std::array<Count, 2> lengths_{};
    int next_ = 0;
};

/// Unpacks to the next bytes of a cursor.
class GpuWriter {
public:
    GpuWriter(const memory::gpu::Allocation& allocation, Cursor& cursor, std::byte* base)
        : copier_(allocation, GpuCopier::Way::unpack, cursor, base) {}

    void append(std::span<const std::byte> packed);
    /// Waits until all has landed.
    void finish();

private:
    GpuCopier copier_;
    Count filled_ = 0;
    int current_ = 0;
};

// These are false, with nothing done, if `base` is host memory, such as an algorithm's own copy of a buffer.
bool try_pack_from_gpu(Cursor& cursor, const std::byte* base, std::span<std::byte> packed);
bool try_unpack_to_gpu(Cursor& cursor, std::byte* base, std::span<const std::byte> packed);

/// Copies all of `from`, if both lie on GPUs and the data need not pass through the host.
bool try_copy_between_gpus(const Buffer& from, const Buffer& to);

} // namespace tutti::datatype
