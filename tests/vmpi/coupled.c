// The programs of jobs_test.py. The first argument picks one.
#include "check.h"

#include <VMPI.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static int size_of(MPI_Comm comm) {
    int size;
    MPI_Allreduce(&(int){1}, &size, 1, MPI_INT, MPI_SUM, comm);
    return size;
}

static int size_of_set(const char* name) {
    MPI_Session session;
    MPI_Group group;
    int size;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Group_size(group, &size);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    return size;
}

static int bounce(int argc, char** argv) {
    printf("%s %d %s\n", VMPI_Get_desc()->name, size_of(VMPI_Get_partition_comm()), argv[argc - 1]);
    return 0;
}

/// Partition 0 writes one block, and then dies or else waits for the reader, which waits for the end.
static void abandon_stream(int dies) {
    const int id = VMPI_Get_partition_id();
    VMPI_Map map = {1, (int[]){1 - id}};
    VMPI_Stream* stream;
    VMPI_Block block;
    VMPI_Stream_open(&map, 0, id ? VMPI_STREAM_READ : VMPI_STREAM_WRITE, 8, 2, &stream);
    if (id == 0) {
        VMPI_Stream_write(stream, "last", 5);
        if (dies)
            raise(SIGKILL);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK_EQ(VMPI_Stream_read(stream, &block), VMPI_SUCCESS);
    CHECK_STR_EQ(block.data, "last");
    CHECK_EQ(VMPI_Stream_read(stream, &block), VMPI_ERROR);
    CHECK_EQ(VMPI_Stream_close(&stream), VMPI_SUCCESS);
    printf("%d died\n", block.source);
    fflush(stdout);
}

int main(int argc, char** argv) {
    CHECK_EQ(argc, 3);
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "trampoline") == 0)
        VMPI_Set_trampoline(bounce, "analysis");
    if (VMPI_Init(&argc, &argv) != VMPI_SUCCESS) {
        puts("refused");
    } else if (strcmp(argv[1], "trampoline") == 0) {
        printf("main %d\n", size_of(VMPI_Get_partition_comm()));
    } else if (strcmp(argv[1], "sizes") == 0) {
        const int world = size_of(MPI_COMM_WORLD);
        CHECK_EQ(size_of_set("mpi://WORLD"), world);
        CHECK_EQ(size_of_set("tutti://JOB"), size_of(VMPI_Get_vmpi_comm()));
        printf("%d: %d of %d\n", VMPI_Get_partition_id(), world, size_of(VMPI_Get_vmpi_comm()));
    } else if (strcmp(argv[1], "display") == 0) {
        VMPI_Display_descs();
        VMPI_Display_desc(VMPI_Get_desc());
        VMPI_Print_map(&(VMPI_Map){2, (int[]){3, 5}});
    } else {
        abandon_stream(strcmp(argv[1], "die") == 0);
    }
    return MPI_Finalize();
}
