/* Open MPI's programs look for its extensions here. Tutti declares those that it has in mpi.h. */
#ifndef TUTTI_MPI_EXT_H
#define TUTTI_MPI_EXT_H

#include "mpi.h"

#define MPIX_CUDA_AWARE_SUPPORT 1
#define MPIX_ROCM_AWARE_SUPPORT 1
#define OMPI_HAVE_MPI_EXT_CUDA 1
#define OMPI_HAVE_MPI_EXT_ROCM 1

#endif
