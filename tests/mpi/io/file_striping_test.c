// ranks: 3
// abis: standard
// env: TEST_MOCK=localflock
// The hints for striping. With the mock, a local disk passes for Lustre.
#include "file_mock.h"

#include "harness.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

enum { unit = 3 << 16, servers = 5 };

/// The file's layout, in Lustre's words of 32 bits. Empty until it is set.
static uint32_t layout[64];
static long first_written = -1, end_written = -1;

INTERPOSED int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    uint32_t* argument = va_arg(rest, uint32_t*);
    va_end(rest);
    if (request != 0x4008669a)
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    CHECK(syscall(SYS_fcntl, descriptor, F_GETFL) & O_ASYNC);
    CHECK(argument[0] == 0x0bd10bd0 && argument[6] % 65536 == 0 && argument[7] >> 16 == 0xffff);
    errno = layout[0] ? EEXIST : EINVAL;
    if (layout[0] || (argument[7] & 0xffff) > servers)
        return -1;
    layout[0] = argument[0];
    layout[6] = argument[6] ? argument[6] : 1 << 20;
    layout[7] = argument[7] & 0xffff ? argument[7] : 1;
    return 0;
}

INTERPOSED ssize_t fgetxattr(int descriptor, const char* name, void* value, size_t bytes) {
    CHECK(descriptor >= 0 && strcmp(name, "lustre.lov") == 0 && bytes >= sizeof layout);
    memcpy(value, layout, sizeof layout);
    return sizeof layout;
}

INTERPOSED ssize_t pwrite(int descriptor, const void* data, size_t bytes, off_t offset) {
    first_written = first_written < 0 ? offset : first_written;
    end_written = offset + (long)bytes;
    return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}

static MPI_File create(const char* wanted_unit, const char* wanted_factor) {
    char name[64];
    int process = getpid();
    MPI_Info hints;
    MPI_File file;
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(name, sizeof name, "striped-%d", process);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "striping_unit", wanted_unit);
    MPI_Info_set(hints, "striping_factor", wanted_factor);
    MPI_Info_set(hints, "romio_cb_write", "enable");
    MPI_Info_set(hints, "romio_ds_write", "disable");
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file);
    MPI_Info_free(&hints);
    return file;
}

/// 0 if it is not reported.
static long hint_of(MPI_File file, const char* key) {
    char value[32] = "0";
    int length = sizeof value, is_set;
    MPI_Info hints;
    MPI_File_get_info(file, &hints);
    MPI_Info_get_string(hints, key, &length, value, &is_set);
    MPI_Info_free(&hints);
    return atol(value);
}

static void expect_and_close(MPI_File file, long on_lustre, long factor_on_lustre, long elsewhere) {
    CHECK_EQ(hint_of(file, "striping_unit"), is_mock("localflock") ? on_lustre : elsewhere);
    CHECK_EQ(hint_of(file, "striping_factor"), is_mock("localflock") ? factor_on_lustre : 0);
    MPI_File_close(&file);
    memset(layout, 0, sizeof layout);
}

TEST(a_new_file_is_striped_as_asked) {
    expect_and_close(create("196608", "4"), unit, 4, unit);
    expect_and_close(create("100000", "2"), 1 << 17, 2, 100000);
}

TEST(what_is_refused_or_makes_no_sense_leaves_the_default) {
    expect_and_close(create("196608", "600"), 1 << 20, 1, unit);
    expect_and_close(create("-5", "3"), 1 << 20, 3, 0);
    expect_and_close(create("1M", "many"), 0, 0, 0);
}

TEST(an_existing_layout_stays_and_its_last_component_counts) {
    const uint32_t composite[64] = {
        [0] = 0x0bd60bd0, [3] = 2 << 16, [14] = 128,        [26] = 160,     [32] = 0x0bd10bd0,
        [38] = 1 << 16,   [39] = 1,      [40] = 0x0bd30bd0, [46] = 4 << 20, [47] = 16};
    memcpy(layout, composite, sizeof layout);
    expect_and_close(create("196608", "4"), 4 << 20, 16, unit);
}

TEST(no_two_aggregators_write_to_one_stripe) {
    enum { start = 70000, block = 1000, blocks = 700 };
    static char data[block * blocks];
    MPI_File file = create("196608", "3");
    MPI_Datatype comb;
    MPI_Type_vector(blocks, block, block * world_size, MPI_BYTE, &comb);
    MPI_Type_commit(&comb);
    MPI_File_set_view(file, start + world_rank * block, MPI_BYTE, comb, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(first_written == start || (first_written > 0 && first_written % unit == 0));
    CHECK(end_written == start + world_size * (long)sizeof data || end_written % unit == 0);
    CHECK_EQ(hint_of(file, "cb_buffer_size") % unit, 0);
    MPI_Type_free(&comb);
    MPI_File_close(&file);
}
