#pragma once

#include "generated/mpi.h"

#include <cstddef>
#include <span>

// The C library keeps the copy of a Fortran array section while a transfer uses it, since either language may start or
// complete that transfer.
namespace tutti::abi {

/// Where the elements of an array section lie.
struct SectionLayout {
    struct Dimension {
        std::ptrdiff_t extent;
        std::ptrdiff_t byte_stride;
    };

    std::byte* base;
    std::size_t width;
    std::span<const Dimension> dimensions;
};

/// A packed copy of an array section.
class StagingBuffer {
public:
    virtual ~StagingBuffer() = default;

    /// Brings the copy up to date.
    virtual void fill() = 0;
    /// Stores in the section what MPI has changed in the copy. That is harmless at any time.
    virtual void deliver() = 0;
};

} // namespace tutti::abi

#pragma GCC visibility push(default)
extern "C" {

/// Takes over the buffer of a transfer that has just been made, and gives the handle that the request has from now on.
/// A transfer has a request, a window with a target, or both. The other handle is null.
MPI_Request tutti_internal_keep_staging(tutti::abi::StagingBuffer* buffer, MPI_Request request, MPI_Win win,
                                        int target);

/// Both are for a section on a GPU, which the CPU cannot touch. The first does nothing for any other, and is then
/// false.
bool tutti_internal_pack_from_gpu(const tutti::abi::SectionLayout& section, std::span<std::byte> packed);
void tutti_internal_unpack_to_gpu(const tutti::abi::SectionLayout& section, std::size_t offset,
                                  std::span<const std::byte> packed);

/// Raises the error of a call that was given a section with gaps as memory to keep.
int tutti_internal_refuse_section(const char* call);
}
#pragma GCC visibility pop
