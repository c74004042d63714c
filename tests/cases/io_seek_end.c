// ranks: 2
// Seeking to the end of a file of many megabytes lands on its true end, counted in elementary types of the current
// view, and a write there appends.
#include "check.h"

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { file_ints = 2500001, header_ints = 3 };

int main(int argc, char** argv) {
    const MPI_Offset int_size = sizeof(int);
    int rank, job = (int)getpid(), value = 77;
    char path[64];
    MPI_File file;
    MPI_Offset at;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&job, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "seek_end.%d.tmp", job);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    if (rank == 0)
        MPI_File_write_at(file, (file_ints - 1) * int_size, &value, int_size, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 1) {
        MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
        MPI_File_seek(file, 0, MPI_SEEK_END);
        MPI_File_get_position(file, &at);
        CHECK_EQ(at, file_ints * int_size);
        MPI_File_set_view(file, header_ints * int_size, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
        MPI_File_seek(file, -1, MPI_SEEK_END);
        MPI_File_get_position(file, &at);
        CHECK_EQ(at, file_ints - header_ints - 1);
        value = -1;
        MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
        CHECK_EQ(value, 77);
        MPI_File_write(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_get_size(file, &at);
        CHECK_EQ(at, (file_ints + 1) * int_size);
        MPI_File_close(&file);
    }
    MPI_Finalize();
    return 0;
}
