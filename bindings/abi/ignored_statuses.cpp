// The variables by which C code recognises Fortran's MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE.
#include "generated/mpi.h"
#include "generated/sentinels.hpp"

namespace sentinel = tutti::abi::sentinel;

MPI_Fint* MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(sentinel::status_ignore.legacy);
MPI_Fint* MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(sentinel::statuses_ignore.legacy);
MPI_F08_status* MPI_F08_STATUS_IGNORE = reinterpret_cast<MPI_F08_status*>(sentinel::status_ignore.f08);
MPI_F08_status* MPI_F08_STATUSES_IGNORE = reinterpret_cast<MPI_F08_status*>(sentinel::statuses_ignore.f08);
