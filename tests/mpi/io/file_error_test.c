// ranks: 1 3
// What goes wrong with files gives the class of its cause, on every rank of a collective call.
#include "file_support.h"

#include <sys/resource.h>

static int try_open(const char* name, int mode) {
    MPI_File file;
    const int code = MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    CHECK(file == MPI_FILE_NULL);
    return code;
}

TEST(a_failed_open_returns_its_cause) {
    const char* name = scratch_name();
    CHECK_ERROR_CLASS(try_open(name, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR_CLASS(MPI_File_delete(name, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR_CLASS(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_ERROR_CLASS(try_open(name, MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_ERROR_CLASS(try_open(name, MPI_MODE_RDONLY | MPI_MODE_WRONLY), MPI_ERR_AMODE);
    CHECK_ERROR_CLASS(try_open(name, MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_ERROR_CLASS(try_open(name, MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL), MPI_ERR_AMODE);

    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK_ERROR_CLASS(try_open(name, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS);
    const int is_last = world_rank == world_size - 1;
    CHECK_ERROR_CLASS(try_open(is_last ? "no such file" : name, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    if (world_size > 1)
        CHECK_ERROR_CLASS(try_open(name, is_last ? MPI_MODE_RDONLY : MPI_MODE_RDWR), MPI_ERR_NOT_SAME);
    MPI_File_close(&file);
}

TEST(the_mode_limits_what_may_be_done) {
    MPI_File file = open_scratch(MPI_INFO_NULL), reader, writer;
    MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_RDONLY, MPI_INFO_NULL, &reader);
    MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_WRONLY, MPI_INFO_NULL, &writer);
    char byte = 0;
    CHECK_ERROR_CLASS(MPI_File_write_all(reader, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_ERROR_CLASS(MPI_File_set_size(reader, 1), MPI_ERR_READ_ONLY);
    CHECK_ERROR_CLASS(MPI_File_read(writer, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    MPI_File_close(&reader);
    MPI_File_close(&writer);
    MPI_File_close(&file);
}

TEST(bad_arguments_change_nothing) {
    MPI_File file = open_scratch(MPI_INFO_NULL);
    deal_ints(file, "native");
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    int value = 0;
    MPI_Status status;
    CHECK_ERROR_CLASS(MPI_File_write(file, &value, -1, MPI_INT, &status), MPI_ERR_COUNT);
    CHECK_ERROR_CLASS(MPI_File_write(file, &value, 3, MPI_BYTE, &status), MPI_ERR_IO);
    CHECK_ERROR_CLASS(MPI_File_write_at(file, -1, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_write_at(file, INT64_MAX / 2, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_seek(file, 0, 12345), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_seek_shared(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_set_size(file, -1), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_set_view(file, world_rank ? 0 : -5, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                      MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "morse", MPI_INFO_NULL),
                      MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_ERROR_CLASS(MPI_File_read_all_end(file, &value, &status), MPI_ERR_IO);
    MPI_File_read_at_all_begin(file, 0, &value, 1, MPI_INT);
    CHECK_ERROR_CLASS(MPI_File_write_all_begin(file, &value, 1, MPI_INT), MPI_ERR_IO);
    CHECK_EQ(MPI_File_read_at_all_end(file, &value, &status), MPI_SUCCESS);

    MPI_Offset first;
    MPI_File_get_byte_offset(file, 0, &first);
    CHECK(first == 4 * world_rank && pointer_of(file) == 0 && size_of(file) == 0);
    MPI_File_close(&file);
}

TEST(a_full_disk_fails_every_rank_of_a_collective_write) {
    MPI_File file;
    CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file), MPI_SUCCESS);
    int values[100] = {0};
    MPI_Status status;
    MPI_Request request;
    CHECK_ERROR_CLASS(MPI_File_write(file, values, 100, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_EQ(count_in(&status, MPI_INT), 0);
    CHECK_ERROR_CLASS(MPI_File_write_all(file, values, world_rank == 0, MPI_INT, &status), MPI_ERR_NO_SPACE);
    deal_ints(file, "native");
    CHECK_EQ(MPI_File_iwrite_all(file, values, 100, MPI_INT, &request), MPI_SUCCESS);
    CHECK_ERROR_CLASS(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    CHECK_EQ(MPI_File_close(&file), MPI_SUCCESS);
}

TEST(the_limit_on_file_size_gives_an_error_and_no_signal) {
    enum { count = 300000 };
    static int values[count];
    MPI_File file = open_scratch(MPI_INFO_NULL);
    deal_ints(file, "native");
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    // The limit is high because it applies to shared memory too.
    const MPI_Offset limit = (MPI_Offset)1 << 36, offset = limit / (4 * world_size) - count + 10;
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, old.rlim_max}), 0);
    MPI_Status status;
    CHECK_ERROR_CLASS(MPI_File_write_at_all(file, offset, values, count, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK(count_in(&status, MPI_INT) < count);
    CHECK_ERROR_CLASS(MPI_File_write_at(file, offset, values, count, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_ERROR_CLASS(MPI_File_set_size(file, limit + 1), MPI_ERR_NO_SPACE);
    CHECK_ERROR_CLASS(MPI_File_preallocate(file, limit + 1), MPI_ERR_NO_SPACE);
    view_bytes(file);
    CHECK_ERROR_CLASS(MPI_File_write_at(file, limit, values, 1, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
    CHECK_EQ(MPI_File_write_at(file, limit - 1, values, 1, MPI_BYTE, &status), MPI_SUCCESS);
    setrlimit(RLIMIT_FSIZE, &old);
    MPI_File_close(&file);
}

static MPI_File handled_file;
static int handled_class;

static void note_error(MPI_File* file, int* code, ...) {
    handled_file = *file;
    MPI_Error_class(*code, &handled_class);
}

TEST(files_inherit_the_handler_of_the_null_file) {
    MPI_Errhandler handler;
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_File_create_errhandler(note_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    MPI_File_sync(MPI_FILE_NULL);
    CHECK(handled_file == MPI_FILE_NULL && handled_class == MPI_ERR_FILE);

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File_seek(file, -1, MPI_SEEK_SET);
    CHECK(handled_file == file && handled_class == MPI_ERR_ARG);
    MPI_File_call_errhandler(file, MPI_ERR_QUOTA);
    CHECK_EQ(handled_class, MPI_ERR_QUOTA);
    MPI_File_close(&file);
}
