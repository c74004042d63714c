// The C side of the Fortran tests.
#include <mpi.h>

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm) {
    ++barriers;
    return PMPI_Barrier(comm);
}

int barriers_seen(void) {
    return barriers;
}

int runs_where_expected(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    return strstr(version, "Tutti") != NULL || getenv("TEST_ON_PEER") != NULL;
}

intptr_t attribute_seen_by_c(MPI_Fint comm, int keyval) {
    MPI_Aint* value = NULL;
    int found = 0;
    MPI_Comm_get_attr(MPI_Comm_f2c(comm), keyval, (void*)&value, &found);
    return found ? *value : -1;
}

intptr_t set_attribute_in_c(MPI_Fint comm, int keyval) {
    MPI_Comm_set_attr(MPI_Comm_f2c(comm), keyval, &barriers);
    return (intptr_t)&barriers;
}
