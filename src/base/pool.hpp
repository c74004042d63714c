#pragma once

#include "base/error.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tutti {

/// An object's place in its pool. Every ABI derives its handle and its Fortran integer from it.
using Index = std::uint32_t;

/// Gives objects a stable index. Index 0 is the null handle; those below `reserved` are for predefined objects.
template <typename T, Index Capacity = 1U << 26>
class Pool {
public:
    static constexpr Index reserved = 128;
    /// MPICH's handles have 26 bits for an index.
    static constexpr Index capacity = Capacity;

    Index insert(T* object) {
        if (vacancies_ == 0) [[unlikely]]
            add_slot();
        const Index index = vacant_[--vacancies_];
        objects_[index] = object;
        return index;
    }

    void insert_reserved(Index index, T* object) {
        objects_.resize(end_ = std::max(end_, reserved));
        objects_[index] = object;
    }

    void erase(Index index) {
        objects_[index] = nullptr;
        if (index >= reserved)
            vacant_[vacancies_++] = index;
    }

    /// Null if the index names no object.
    T* find(Index index) const { return __builtin_expect(index < end_, 1) ? objects_[index] : nullptr; }

    /// Whether it holds no object, predefined ones aside.
    bool empty() const { return vacancies_ + reserved >= end_; }

    /// `visit` may add and remove.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (Index index = 0; index < end_; ++index)
            if (T* object = objects_[index])
                visit(*object);
    }

    /// One past the highest index that has ever been in use.
    Index end() const { return end_; }

private:
    [[gnu::noinline]] void add_slot() {
        if (end_ == capacity)
            fail(ErrorClass::no_mem, "{} objects of one kind are alive, which is the limit", capacity - reserved);
        const Index index = std::max(end_, reserved);
        vacant_.resize(index + 1 - reserved);
        objects_.resize(index + 1);
        end_ = index + 1;
        vacant_[vacancies_++] = index;
    }

    std::vector<T*> objects_;
    /// Has room for every index, so that erase() never allocates.
    std::vector<Index> vacant_;
    Index end_ = 0;
    Index vacancies_ = 0;
};

} // namespace tutti
