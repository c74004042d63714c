#pragma once

#include "generated/mpi.h"

#include <array>

/// While a Fortran procedure calls one of C's attribute functions on this thread: the address that it passes as the
/// value or the extra state. C then takes or gives the MPI_Aint there, or copies the FortranClosure.
extern "C" [[gnu::visibility("default")]] __thread const void* tutti_internal_fortran_argument;

// Fortran calls C's attribute functions, for profilers to see, but its values are integers (MPI 5.0, 19.3.7).
namespace tutti::abi {

inline bool is_from_fortran(const void* argument) {
    return argument != nullptr && argument == tutti_internal_fortran_argument;
}

/// The extra state of a C callback that calls Fortran: the procedures in the order of the call's parameters, and their
/// own state. A key's callbacks pass attributes as integers, cast to pointers.
struct FortranClosure {
    std::array<void (*)(), 3> procedures;
    MPI_Aint state;
};

} // namespace tutti::abi
