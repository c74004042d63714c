#pragma once

#include "base/error.hpp"

#include <cstdint>
#include <vector>

namespace tutti {

/// An object's place in its pool. Every face derives its handle and its Fortran integer from it.
using Index = std::uint32_t;

/// Gives objects a stable index. Index 0 is the null handle; those below `reserved` are for predefined objects.
template <typename T>
class Pool {
public:
    static constexpr Index reserved = 128;
    /// MPICH's handles have 26 bits for an index.
    static constexpr Index capacity = 1U << 26;

    Index insert(T* object) {
        if (vacant_.empty()) [[unlikely]]
            add_slot();
        const Index index = vacant_.back();
        vacant_.pop_back();
        objects_[index] = object;
        return index;
    }

    void insert_reserved(Index index, T* object) {
        if (objects_.empty())
            objects_.resize(reserved);
        objects_[index] = object;
    }

    void erase(Index index) {
        objects_[index] = nullptr;
        if (index >= reserved)
            vacant_.push_back(index);
    }

    /// Null if the index names no object.
    T* find(Index index) const { return index < objects_.size() ? objects_[index] : nullptr; }

    /// Whether it holds no object, predefined ones aside.
    bool empty() const { return vacant_.size() + reserved >= objects_.size(); }

    /// One past the highest index that has ever been in use.
    Index end() const { return static_cast<Index>(objects_.size()); }

private:
    [[gnu::noinline]] void add_slot() {
        if (objects_.empty())
            objects_.resize(reserved);
        if (end() == capacity)
            fail(ErrorClass::no_mem, "{} objects of one kind are alive, which is the limit", capacity - reserved);
        vacant_.push_back(end());
        objects_.push_back(nullptr);
    }

    std::vector<T*> objects_;
    std::vector<Index> vacant_;
};

} // namespace tutti
