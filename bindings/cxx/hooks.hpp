#pragma once

#include "generated/mpi.h"

// These lie in the C library, and serve only the C++ one.
extern "C" {

using TuttiOperationThunk = void(void* in, void* in_out, int count, MPI_Datatype type, void (*function)());

/// Makes a user's operation call `thunk`, with `function`.
[[gnu::visibility("default")]] int tutti_internal_redirect_operation(MPI_Op handle, TuttiOperationThunk* thunk,
                                                                     void (*function)());

/// Makes an error handler that suits every kind of object. It works before MPI_Init.
[[gnu::visibility("default")]] MPI_Errhandler tutti_internal_create_errhandler(void (*function)(int code));
}
