#pragma once

#include "face/mpi.h"

extern "C" {

using TuttiOperationThunk = void(void* in, void* in_out, int count, MPI_Datatype type, void (*function)());

/// Makes a user's operation call `thunk`, with `function`. It lies in the C library, and serves only the C++ one.
[[gnu::visibility("default")]] int tutti_internal_redirect_operation(MPI_Op handle, TuttiOperationThunk* thunk,
                                                                     void (*function)());
}
