#pragma once

#include "base/copy_bytes.hpp"
#include "datatype/buffer.hpp"

#include <algorithm>

namespace tutti::engine {

/// A message that is half sent or half received can be neither finished nor taken back. So a GPU that fails then ends
/// the job, with an error that names the call and the cause.
[[noreturn]] void end_job_for(const std::exception& error);

template <typename Copy>
auto or_end_job(Copy copy) noexcept {
    try {
        return copy();
    } catch (const std::exception& error) {
        end_job_for(error);
    }
}

/// A buffer as the engine sees it: a string of bytes, read or written in pieces.
class Payload {
public:
    Payload() = default;
    Payload(const datatype::Buffer& buffer) : size_(buffer.bytes()) {
        if (buffer.is_contiguous()) [[likely]] {
            base_ = buffer.data();
        } else {
            base_ = buffer.base;
            layout_ = buffer.type;
        }
    }
    Payload(const void* data, Count size) : base_(datatype::displace(data, 0)), size_(size) {}

    Count size() const { return size_; }
    bool is_on_gpu() const { return layout_ && layout_->is_on_gpu(); }
    /// Null unless the bytes lie in one run.
    std::byte* contiguous_data() const { return layout_ ? nullptr : base_; }

    /// Null unless they lie in one run of one allocation of device memory.
    std::byte* device_data() const;

    [[gnu::always_inline]] void read(Count offset, std::span<std::byte> out) const {
        if (layout_) [[unlikely]]
            read_scattered(offset, out);
        else
            copy_bytes(out.data(), base_ + offset, out.size());
    }

    /// The same, into memory that another core has in its cache.
    [[gnu::always_inline]] void export_to(Count offset, std::span<std::byte> out) const {
        if (layout_) [[unlikely]]
            export_scattered(offset, out);
        else
            copy_bytes(out.data(), base_ + offset, out.size());
    }

    [[gnu::always_inline]] void write(Count offset, std::span<const std::byte> in) const {
        if (layout_) [[unlikely]]
            write_scattered(offset, in);
        else
            copy_bytes(base_ + offset, in.data(), in.size());
    }

    /// Drops the bytes that lie past the end.
    [[gnu::always_inline]] void write_what_fits(Count offset, std::span<const std::byte> in) const {
        if (const Count room = size_ - offset; room > 0)
            write(offset, in.first(std::min<std::size_t>(in.size(), room)));
    }

private:
    friend class GpuSource;
    friend class GpuDestination;

    void read_scattered(Count offset, std::span<std::byte> out) const noexcept;
    void export_scattered(Count offset, std::span<std::byte> out) const noexcept;
    void write_scattered(Count offset, std::span<const std::byte> in) const noexcept;

    std::byte* base_ = nullptr;
    Count size_ = 0;
    const datatype::Datatype* layout_ = nullptr;
};

/// Fills a packet in shared memory with a piece of a payload.
struct PayloadFill {
    [[gnu::always_inline]] void operator()(std::span<std::byte> out) const { payload.export_to(offset, out); }
    const std::byte* source() const { return payload.contiguous_data() ? payload.contiguous_data() + offset : nullptr; }

    const Payload& payload;
    Count offset;
};

} // namespace tutti::engine
