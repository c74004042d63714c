#pragma once

#include "base/numbers.hpp"

#include <algorithm>
#include <memory>
#include <vector>

namespace tutti::engine {

/// The blocks that last held unexpected messages. malloc would give them back to the kernel as they empty, and the next
/// messages, which mostly have the same sizes, would take a fault for each page.
class SpareBlocks {
public:
    using Block = std::unique_ptr<std::byte[]>;

    Block take(Count bytes) {
        if (is_worth_keeping(bytes)) {
            if (const auto found = std::find_if(spares_.rbegin(), spares_.rend(),
                                                [&](const Spare& spare) { return spare.bytes == bytes; });
                found != spares_.rend()) {
                Block block = std::move(found->block);
                spares_.erase(std::next(found).base());
                return block;
            }
        }
        return std::make_unique_for_overwrite<std::byte[]>(bytes);
    }

    void keep(Block block, Count bytes) {
        if (!is_worth_keeping(bytes))
            return;
        if (spares_.size() == most_spares)
            spares_.erase(spares_.begin());
        spares_.push_back({std::move(block), bytes});
    }

private:
    struct Spare {
        Block block;
        Count bytes;
    };

    static constexpr std::size_t most_spares = 16;

    static bool is_worth_keeping(Count bytes) { return bytes >= 4 * kib && bytes <= 256 * kib; }

    /// The newest last.
    std::vector<Spare> spares_;
};

} // namespace tutti::engine
