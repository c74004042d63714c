#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tutti {

/// A hash table from 64-bit keys to objects that it does not own. It is on the message path, where the division and
/// the pointer chase of std::unordered_map would cost more than the rest of a lookup. Open addressing, half empty.
template <typename T>
class PointerMap {
public:
    std::size_t size() const { return size_; }

    T* find(std::uint64_t key) const { return size_ == 0 ? nullptr : cells_[place_of(key)].object; }

    /// The key must be absent.
    void insert(std::uint64_t key, T* object) {
        if (2 * (size_ + 1) > cells_.size())
            grow();
        cells_[place_of(key)] = {key, object};
        ++size_;
    }

    /// The key must be present.
    void erase(std::uint64_t key) {
        std::size_t hole = place_of(key);
        // Later cells of the run move back, so that no search stops early at the hole.
        for (std::size_t at = (hole + 1) & mask_; cells_[at].object; at = (at + 1) & mask_) {
            if (((at - home_of(cells_[at].key)) & mask_) >= ((at - hole) & mask_))
                cells_[std::exchange(hole, at)] = cells_[at];
        }
        cells_[hole] = {};
        --size_;
    }

    /// `visit` must not change the table.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (const Cell& cell : cells_)
            if (cell.object)
                visit(*cell.object);
    }

private:
    struct Cell {
        std::uint64_t key = 0;
        T* object = nullptr;
    };

    std::size_t home_of(std::uint64_t key) const { return (key * 0x9e3779b97f4a7c15 >> 32) & mask_; }

    std::size_t place_of(std::uint64_t key) const {
        std::size_t at = home_of(key);
        while (cells_[at].key != key && cells_[at].object)
            at = (at + 1) & mask_;
        return at;
    }

    void grow() {
        const std::vector<Cell> old = std::exchange(cells_, std::vector<Cell>(cells_.empty() ? 4 : 2 * cells_.size()));
        mask_ = cells_.size() - 1;
        for (const Cell& cell : old)
            if (cell.object)
                cells_[place_of(cell.key)] = cell;
    }

    std::vector<Cell> cells_;
    std::size_t mask_ = 0;
    std::size_t size_ = 0;
};

} // namespace tutti
