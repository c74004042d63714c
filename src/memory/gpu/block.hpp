#pragma once

#include "memory/gpu/context.hpp"

namespace tutti::memory::gpu {

/// The loan of some pinned or device memory for a whole vector. Allocating either takes milliseconds, so blocks are
/// kept, up to a bound for each context.
class Block {
public:
    /// Empty if the bound or the driver refuses.
    Block(const Device& device, Kind kind, Count bytes);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    std::byte* data() const { return data_; }

private:
    struct Pool;

    Pool& pool_;
    Kind kind_;
    Count bytes_ = 0;
    std::byte* data_ = nullptr;
};

} // namespace tutti::memory::gpu
