// What the tests of files share.
#pragma once

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/// A name in the current directory that is the same on all ranks, and that no other job uses.
static inline const char* scratch_name(void) {
    static char name[64];
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(name, sizeof name, "file_test.%d.tmp", process);
    return name;
}

/// A new file whose errors are fatal, and that goes when it is closed.
static inline MPI_File open_scratch(MPI_Info info) {
    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, scratch_name(), mode, info, &file), MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

/// Deals the file's ints out to the ranks in turn.
static inline void deal_ints(MPI_File file, const char* datarep) {
    MPI_Datatype every;
    MPI_Type_create_resized(MPI_INT, 0, world_size * sizeof(int), &every);
    MPI_Type_commit(&every);
    MPI_File_set_view(file, world_rank * sizeof(int), MPI_INT, every, datarep, MPI_INFO_NULL);
    MPI_Type_free(&every);
}

static inline void view_bytes(MPI_File file) {
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
}

static inline int count_in(const MPI_Status* status, MPI_Datatype type) {
    int count = -1;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline MPI_Offset size_of(MPI_File file) {
    MPI_Offset size = -1;
    MPI_File_get_size(file, &size);
    return size;
}

static inline MPI_Offset pointer_of(MPI_File file) {
    MPI_Offset offset = -1;
    MPI_File_get_position(file, &offset);
    return offset;
}
