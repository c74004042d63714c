#pragma once

#include "base/recycled.hpp"
#include "datatype/buffer.hpp"

#include <vector>

namespace tutti::coll {

using datatype::Buffer;

/// Uninitialised buffers for an algorithm's own use. Small ones of ordinary types cost no malloc.
class Workspace {
public:
    Workspace(Count count, const datatype::Datatype& type, int copies = 1) : first_{nullptr, count, &type} {
        if (stays_within_extent(type)) [[likely]] {
            stride_ = round_up(checked_multiply(count, type.extent()), alignof(std::max_align_t));
            bytes_ = checked_multiply(stride_, copies);
            if (bytes_ > 0)
                first_.base = static_cast<std::byte*>(Recycled::operator new(bytes_));
        } else {
            for (int copy = 0; copy < copies; ++copy)
                irregular_.emplace_back(count, type);
        }
    }
    explicit Workspace(Count bytes, int copies = 1) : Workspace(bytes, datatype::byte_type(), copies) {}
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace() {
        if (first_.base)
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

    Buffer first_;
    Count stride_ = 0;
    Count bytes_ = 0;
    std::vector<datatype::Scratch> irregular_;
};

/// How many whole elements make a piece of about `bytes`: at least one.
inline Count elements_in(Count bytes, const datatype::Datatype& type) {
    return std::max<Count>(1, bytes / std::max<Count>(1, type.size()));
}

/// Up to `most` elements, from `first` on: fewer or none at the buffer's end.
inline Buffer piece_of(const Buffer& whole, Count first, Count most) {
    first = std::min(first, whole.count);
    return whole.slice(first, std::min(most, whole.count - first));
}

} // namespace tutti::coll
