#pragma once

#include "mpi/errors/errhandler.hpp"
#include "mpi/thread_level.hpp"

namespace tutti::mpi {

/// MPI's world model, from MPI_Init to MPI_Finalize.
namespace world {

void initialize(ThreadLevel level);
void finalize();
/// For OpenSHMEM, which starts MPI unless the program has. The program may still call MPI_Init, and then owns it.
void initialize_implicitly(ThreadLevel level);
void finalize_if_implicit();

/// These stay true once they are.
bool is_initialized();
bool is_finalized();
/// Throws unless the world is between the two.
void require_running();

ThreadLevel thread_level();
bool is_main_thread();

/// Where an error that belongs to no object is raised: on MPI_COMM_SELF as MPI 4 says or, if the program has set no
/// handler there, on MPI_COMM_WORLD as earlier programs expect. Null while there is no world.
ErrorSink* default_error_sink();
/// The handler for such errors while there is no world: the initial error handler, which the launcher may choose.
Errhandler& errhandler_outside();

} // namespace world
} // namespace tutti::mpi
