#pragma once

#include "abi/staging.hpp"
#include "fortran/arguments.hpp"
#include "fortran/descriptor.hpp"

#include <memory>

// MPI treats an array section as if its elements were adjacent (MPI 5.0, 19.1.12). So one with gaps is staged: C works
// on a packed copy, which serves every call and datatype. The copy lasts until the transfer is over.
namespace tutti::fortran {

/// A buffer argument that comes with a descriptor.
class Section {
public:
    Section(const Descriptor* array, Direction direction);
    /// `count` and `type` are what the call says of the buffer, if it has such arguments.
    Section(const CDescriptor* array, Direction direction, Count count, const MPI_Fint* type);
    Section(const Section&) = delete;
    ~Section();

    /// The array itself, which may be a special variable, or else its copy.
    void* data() const { return data_; }
    operator void*() const { return to_buffer(data_); }

    /// Keeps the copy, if there is one, until a transfer is over. A transfer may lack a request or a window.
    void keep(MPI_Fint* request, const MPI_Fint* win = nullptr, int target = 0) {
        if (staging_)
            hand_over(request, win, target);
    }

private:
    template <typename Array>
    void stage(const Array& array, std::ptrdiff_t width, Direction direction);
    void hand_over(MPI_Fint* request, const MPI_Fint* win, int target);

    void* data_;
    std::unique_ptr<abi::StagingBuffer> staging_;
};

} // namespace tutti::fortran
