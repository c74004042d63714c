#pragma once

#include "abi/abi.hpp"

#include <type_traits>
#include <vector>

// The parameters whose type differs between a function and its large-count twin.
namespace tutti::c {

static_assert(std::is_same_v<MPI_Aint, Count> && std::is_same_v<MPI_Count, Count>);

/// An input array of int, MPI_Aint or MPI_Count.
class CountArray {
public:
    CountArray() = default;
    CountArray(const int* values) : values_(values) {}
    CountArray(const Count* values) : values_(values), large_(true) {}

    explicit operator bool() const { return values_ != nullptr; }

    Count operator[](Count index) const {
        return large_ ? static_cast<const Count*>(values_)[index] : static_cast<const int*>(values_)[index];
    }

    bool is_large() const { return large_; }

private:
    const void* values_ = nullptr;
    bool large_ = false;
};

/// An output scalar or array of int, MPI_Aint or MPI_Count.
class CountOut {
public:
    CountOut(int* values) : values_(values) {}
    CountOut(Count* values) : values_(values), large_(true) {}

    explicit operator bool() const { return values_ != nullptr; }

    /// Stores MPI_UNDEFINED if the value does not fit.
    void set(Count index, Count value) const {
        if (large_)
            static_cast<Count*>(values_)[index] = value;
        else
            static_cast<int*>(values_)[index] = std::in_range<int>(value) ? static_cast<int>(value) : MPI_UNDEFINED;
    }
    void set(Count value) const { set(0, value); }

    Count get() const { return large_ ? *static_cast<const Count*>(values_) : *static_cast<const int*>(values_); }

    bool is_large() const { return large_; }

private:
    void* values_;
    bool large_ = false;
};

} // namespace tutti::c
