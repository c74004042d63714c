#pragma once

#include "generated/mpi.h"

#include <algorithm>
#include <type_traits>
#include <vector>

// The arrays whose elements differ between MPICH's C++ bindings and C.
namespace tutti::cxx {

/// The flags, or the handles of the datatypes. Unless they are const, it stores them back when it is destroyed.
template <typename T>
class CArray {
public:
    CArray(T* items, int length) : items_(items), values_(static_cast<std::size_t>(std::max(length, 0))) {
        for (std::size_t i = 0; i < values_.size(); ++i)
            if constexpr (std::is_const_v<T> || std::is_class_v<T>)
                values_[i] = value_of(items[i]);
    }
    CArray(const CArray&) = delete;
    ~CArray() {
        for (std::size_t i = 0; i < values_.size(); ++i)
            if constexpr (!std::is_const_v<T>)
                value_of(items_[i]) = values_[i];
    }

    operator int*() { return values_.data(); }

private:
    static auto& value_of(T& item) {
        if constexpr (std::is_class_v<T>)
            return item.handle;
        else
            return item;
    }

    T* items_;
    std::vector<int> values_;
};

inline int peers(MPI_Comm comm) {
    int is_inter = 0;
    int size = 0;
    if (PMPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS)
        (is_inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &size);
    return size;
}

inline int dimensions(MPI_Comm comm) {
    int count = 0;
    PMPI_Cartdim_get(comm, &count);
    return count;
}

} // namespace tutti::cxx
