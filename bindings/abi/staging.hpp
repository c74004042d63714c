#pragma once

#include "generated/mpi.h"

// The C library keeps the copy of a Fortran array section while a transfer uses it, since either language may start or
// complete that transfer.
namespace tutti::abi {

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

/// Raises the error of a call that was given a section with gaps as memory to keep.
int tutti_internal_refuse_section(const char* call);
}
#pragma GCC visibility pop
