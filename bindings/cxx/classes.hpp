#pragma once

#include "generated/mpi.h"

// The C++ bindings that MPI 3.0 removed are mostly inline in the peers' headers. These libraries hold the rest: the
// predefined objects and a few functions. The classes here have the peers' names and layout, for the linker's sake.
namespace tutti::cxx {

using Slot = void (*)();

/// Laid out as a class with virtual functions and one member.
template <typename Handle>
struct Object {
    const Slot* virtuals;
    Handle handle;
};

/// What an object points to, given the table of its class. That is null if the program does not hold one.
const Slot* virtuals_in(const Slot* table);

/// Ends the job, and says that the function is missing.
void missing_function();

/// What MPI::ERRORS_THROW_EXCEPTIONS does. Each ABI has its own MPI::Exception.
[[noreturn]] void throw_exception(int code);

/// Makes `op` call an MPI::User_function.
void set_operation(MPI_Op op, Slot function);

} // namespace tutti::cxx

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming)
namespace MPI {

struct Datatype;

using User_function = void(const void* in, void* in_out, int count, const Datatype& type);

} // namespace MPI
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
