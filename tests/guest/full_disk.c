// Fills the disk of TEST_SERVER_FOLDER, and writes to it through TEST_EVEN_FOLDER.
#include "io/file_support.h"

#include <fcntl.h>

enum { count = 200000 };

static int fill_disk(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/filler.XXXXXX", getenv("TEST_SERVER_FOLDER"));
    const int filler = mkstemp(path);
    CHECK(filler >= 0 && unlink(path) == 0);
    sync();
    off_t size = 0;
    for (off_t step = 1 << 26; step >= 1024; step /= 2)
        while (posix_fallocate(filler, size, step) == 0)
            size += step;
    return filler;
}

TEST(a_full_disk_fails_the_write_that_meets_it) {
    static int values[count];
    CHECK_EQ(chdir(getenv("TEST_EVEN_FOLDER")), 0);
    MPI_File file = open_scratch(MPI_INFO_NULL);
    deal_ints(file, "native");
    // The last page has room, so a write through a mapping gets as far as the hole before it.
    MPI_File_write_at_all(file, 10000, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    const int filler = world_rank == 0 ? fill_disk() : -1;
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_Status status;
    CHECK_ERROR_CLASS(MPI_File_write_at(file, 0, values, 10001, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_ERROR_CLASS(MPI_File_write_at_all(file, 0, values, count, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_ERROR_CLASS(MPI_File_preallocate(file, 1 << 24), MPI_ERR_NO_SPACE);
    if (filler >= 0)
        close(filler);
    MPI_File_close(&file);
}
