#pragma once

#include "datatype/datatype.hpp"

#include <algorithm>
#include <array>
#include <memory>

namespace tutti::datatype {

/// Room for a piece of some packed data. It stays in the first-level cache, unless the data may be a GPU's, where each
/// piece costs microseconds.
class Stage {
public:
    Stage(const Datatype& type, Count bytes) {
        if (type.is_on_gpu() && bytes > size_) [[unlikely]] {
            size_ = std::min(bytes, 2 * mib);
            large_ = std::make_unique_for_overwrite<std::byte[]>(size_);
        }
    }

    std::byte* data() { return large_ ? large_.get() : small_.data(); }
    Count size() const { return size_; }

private:
    std::array<std::byte, 4 * kib> small_;
    std::unique_ptr<std::byte[]> large_;
    Count size_ = 4 * kib;
};

} // namespace tutti::datatype
