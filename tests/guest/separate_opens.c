// MPI keeps accesses atomic only within one open. Where a file system's locks reach, Tutti does so between opens too.
#include "io/file_support.h"

TEST(atomic_mode_holds_between_separate_opens) {
    enum { count = 20 };
    CHECK_EQ(chdir(getenv(world_rank % 2 ? "TEST_ODD_FOLDER" : "TEST_EVEN_FOLDER")), 0);
    MPI_File holder = open_scratch(MPI_INFO_NULL), file;
    CHECK_EQ(MPI_File_open(MPI_COMM_SELF, scratch_name(), MPI_MODE_RDWR, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2000, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 5; round++) {
        int values[count];
        for (int i = 0; i < count; i++)
            values[i] = round * world_size + world_rank;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_write_at(file, 0, values, count, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, values, count, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            CHECK_EQ(values[i], values[0]);
    }
    MPI_Type_free(&spaced);
    MPI_File_close(&file);
    MPI_File_close(&holder);
}
