#pragma once

#include "datatype/buffer.hpp"

#include <span>

namespace tutti::coll {

using datatype::Buffer;

/// A view of one buffer for each process.
class Blocks {
public:
    Blocks() = default;
    /// Equal blocks, each following the last.
    Blocks(const Buffer& first) : first_(first), stride_(first.count * first.type->extent()) {}
    /// The list must outlive the view.
    Blocks(std::span<const Buffer> list) : list_(list.data()) {}

    /// The same buffer for every process.
    static Blocks repeating(const Buffer& block) {
        Blocks blocks(block);
        blocks.stride_ = 0;
        return blocks;
    }

    Buffer operator[](int rank) const {
        const Buffer& block = list_ ? list_[rank] : first_;
        return {datatype::displace(block.base, rank * stride_ + shift_), block.count, type_ ? type_ : block.type};
    }
    bool are_equal() const { return list_ == nullptr; }

    /// These blocks are parts of `whole`; gives the same parts of `copy`.
    Blocks moved(const Buffer& whole, const Buffer& copy) const {
        Blocks blocks = *this;
        blocks.shift_ += reinterpret_cast<std::intptr_t>(copy.base) - reinterpret_cast<std::intptr_t>(whole.base);
        blocks.type_ = copy.type;
        return blocks;
    }

private:
    Buffer first_;
    const Buffer* list_ = nullptr;
    Count stride_ = 0;
    Count shift_ = 0;
    const datatype::Datatype* type_ = nullptr;
};

} // namespace tutti::coll
