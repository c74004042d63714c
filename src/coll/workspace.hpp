#pragma once

#include "base/recycled.hpp"
#include "base/settings.hpp"
#include "datatype/reduction.hpp"
#include "memory/gpu/block.hpp"

#include <vector>

namespace tutti::coll {

using datatype::Buffer;

/// Uninitialised buffers for an algorithm's own use. Small ones of ordinary types cost no malloc.
class Workspace {
public:
    /// On `gpu`, if one is given and has room.
    Workspace(Count count, const datatype::Datatype& type, int copies = 1, const memory::gpu::Device* gpu = nullptr)
        : first_{nullptr, count, &type} {
        if (stays_within_extent(type)) [[likely]] {
            stride_ = round_up(checked_multiply(count, type.extent()), alignof(std::max_align_t));
            bytes_ = checked_multiply(stride_, copies);
            if (bytes_ > 0 && !(gpu && try_take_block(*gpu)))
                first_.base = static_cast<std::byte*>(Recycled::operator new(bytes_));
        } else {
            for (int copy = 0; copy < copies; ++copy)
                irregular_.emplace_back(count, type);
        }
    }
    /// For operands.
    Workspace(Count count, const datatype::Reduction& reduction, int copies = 1)
        : Workspace(count, reduction.type(), copies, reduction.device()) {}
    explicit Workspace(Count bytes, int copies = 1) : Workspace(bytes, datatype::byte_type(), copies) {}
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace() {
        if (first_.base && !block_)
            Recycled::operator delete(first_.base, bytes_);
    }

    Buffer operator[](int copy) const {
        if (!irregular_.empty()) [[unlikely]]
            return irregular_[copy].buffer();
        return {datatype::displace(first_.base, copy * stride_), first_.count, first_.type};
    }

private:
    static bool stays_within_extent(const datatype::Datatype& type) {
        return type.lower_bound() == 0 && type.true_lower_bound() >= 0 &&
               type.true_lower_bound() + type.true_extent() <= type.extent();
    }

    [[gnu::cold, gnu::noinline]] bool try_take_block(const memory::gpu::Device& gpu) {
        block_ = std::make_unique<memory::gpu::Block>(gpu, memory::gpu::Kind::device, bytes_);
        first_.base = block_->data();
        if (!first_.base)
            block_.reset();
        return first_.base != nullptr;
    }

    Buffer first_;
    Count stride_ = 0;
    Count bytes_ = 0;
    std::vector<datatype::Scratch> irregular_;
    std::unique_ptr<memory::gpu::Block> block_;
};

/// How many whole elements make a piece of about `bytes`: at least one.
inline Count elements_in(Count bytes, const datatype::Datatype& type) {
    return std::max<Count>(1, bytes / std::max<Count>(1, type.size()));
}

/// The bytes of a long reduction that travel at a time. On a GPU each piece costs microseconds, and no cache matters.
inline Count segment_bytes(const datatype::Reduction& reduction) {
    return reduction.device() ? 8 * mib : settings().coll_segment;
}

/// Up to `most` elements, from `first` on: fewer or none at the buffer's end.
inline Buffer piece_of(const Buffer& whole, Count first, Count most) {
    first = std::min(first, whole.count);
    return whole.slice(first, std::min(most, whole.count - first));
}

} // namespace tutti::coll
