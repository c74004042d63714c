// ranks: 1 2 5
// Random views, hints and ways of access, against a flat list of the bytes that each view shows.
#include "file_support.h"

#include <fcntl.h>
#include <string.h>

enum { trials = 120, most_bytes = 6000, untouched = 0xee };

/// A type, and where each of its bytes lies.
typedef struct {
    MPI_Datatype type;
    int size, extent;
    int* at;
} Flat;

static void finish_flat(Flat* flat) {
    MPI_Aint lower, extent;
    MPI_Type_get_extent(flat->type, &lower, &extent);
    flat->extent = (int)extent;
}

static void free_flat(Flat* flat) {
    MPI_Type_free(&flat->type);
    free(flat->at);
}

static Flat random_flat(int depth, int unit) {
    Flat flat = {0};
    if (depth == 0) {
        flat.at = malloc(unit * sizeof(int));
        for (; flat.size < unit; flat.size++)
            flat.at[flat.size] = flat.size;
        MPI_Type_contiguous(unit, MPI_BYTE, &flat.type);
        finish_flat(&flat);
        return flat;
    }
    Flat part = random_flat(depth - 1, unit);
    int lengths[24], places[24];
    const int blocks = random_between(1, depth == 1 ? 24 : 5), kind = random_below(3);
    const int length = random_between(1, 3), stride = length + random_below(4);
    for (int block = 0, next = 0; block < blocks; block++) {
        lengths[block] = kind == 0 ? random_below(4) : length;
        places[block] = kind == 0 ? next + random_below(3) : block * stride;
        next = places[block] + lengths[block];
    }
    if (kind == 0)
        MPI_Type_indexed(blocks, lengths, places, part.type, &flat.type);
    else
        MPI_Type_vector(blocks, length, stride, part.type, &flat.type);
    flat.at = malloc((3 * blocks * part.size + 1) * sizeof(int));
    for (int block = 0; block < blocks; block++)
        for (int byte = 0; byte < lengths[block] * part.size; byte++)
            flat.at[flat.size++] = (places[block] + byte / part.size) * part.extent + part.at[byte % part.size];
    if (kind != 1 && flat.size > 0) {
        MPI_Datatype tight = flat.type;
        MPI_Type_create_resized(tight, 0, flat.at[flat.size - 1] + 1 + unit * random_below(3), &flat.type);
        MPI_Type_free(&tight);
    }
    free_flat(&part);
    finish_flat(&flat);
    return flat;
}

typedef struct {
    Flat filetype;
    int displacement, skip, bytes;
} Access;

static int position(const Access* access, int byte) {
    const Flat* flat = &access->filetype;
    return access->displacement + byte / flat->size * flat->extent + flat->at[byte % flat->size];
}

static Access random_access(int unit) {
    Access access = {random_flat(random_below(4), unit)};
    access.displacement = random_below(300);
    access.skip = unit * random_below(50);
    access.bytes = random_below(8) == 0 || access.filetype.size == 0 ? 0 : unit * random_below(most_bytes / unit);
    MPI_Type_commit(&access.filetype.type);
    return access;
}

static MPI_Info random_hints(void) {
    const char* choices[] = {"enable", "enable", "automatic", "disable"};
    const char* sizes[] = {"100", "777", "4096", "1000000"};
    const char* aggregators[] = {"1", "2", "3", "9"};
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_read", choices[random_below(4)]);
    MPI_Info_set(info, "romio_cb_write", choices[random_below(4)]);
    MPI_Info_set(info, "romio_ds_read", choices[random_below(4)]);
    MPI_Info_set(info, "romio_ds_write", choices[random_below(4)]);
    MPI_Info_set(info, "cb_buffer_size", sizes[random_below(4)]);
    MPI_Info_set(info, "ind_rd_buffer_size", sizes[random_below(4)]);
    MPI_Info_set(info, "ind_wr_buffer_size", sizes[random_below(4)]);
    MPI_Info_set(info, "cb_nodes", aggregators[random_below(4)]);
    return info;
}

/// Runs an access in a random way, and gives the bytes that its status reports.
static int transfer(MPI_File file, int writes, MPI_Offset offset, void* data, int count, MPI_Datatype type) {
    MPI_Status status;
    MPI_Request request;
    const int way = random_below(5);
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    if (way == 0) {
        writes ? MPI_File_write(file, data, count, type, &status) : MPI_File_read(file, data, count, type, &status);
    } else if (way == 1) {
        writes ? MPI_File_iwrite_at(file, offset, data, count, type, &request)
               : MPI_File_iread_at(file, offset, data, count, type, &request);
    } else if (way == 2) {
        writes ? MPI_File_write_at_all(file, offset, data, count, type, &status)
               : MPI_File_read_at_all(file, offset, data, count, type, &status);
    } else if (way == 3) {
        writes ? MPI_File_iwrite_all(file, data, count, type, &request)
               : MPI_File_iread_all(file, data, count, type, &request);
    } else {
        writes ? MPI_File_write_all_begin(file, data, count, type) : MPI_File_read_all_begin(file, data, count, type);
        writes ? MPI_File_write_all_end(file, data, &status) : MPI_File_read_all_end(file, data, &status);
    }
    if (way == 1 || way == 3)
        MPI_Wait(&request, &status);
    return count_in(&status, MPI_BYTE);
}

/// A byte's value depends on its position alone, so that ranks may overwrite each other.
static unsigned char written_at(int at) {
    return 128 + at % 101;
}

static void check_file(MPI_File file, const unsigned char* model, int size) {
    view_bytes(file);
    CHECK_EQ(size_of(file), size);
    unsigned char* found = malloc(size + 1);
    MPI_File_read_at(file, 0, found, size, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(memcmp(found, model, size) == 0);
    free(found);
}

static void check_seeking(MPI_File file, const Access* own, int unit, int size) {
    if (own->filetype.size == 0)
        return;
    MPI_Offset at;
    MPI_File_get_byte_offset(file, own->skip / unit, &at);
    CHECK_EQ(at, position(own, own->skip));
    int end = 0;
    while (position(own, end * unit) < size)
        end++;
    MPI_File_seek(file, 0, MPI_SEEK_END);
    CHECK_EQ(pointer_of(file), end);
}

static void run_trial(MPI_File file, int writes) {
    const int units[] = {1, 3, 8, 40}, unit = units[random_below(4)], spacing = random_between(1, 2);
    Access* all = malloc(world_size * sizeof *all);
    int reach = 1;
    for (int rank = 0; rank < world_size; rank++) {
        all[rank] = random_access(unit);
        if (all[rank].bytes > 0 && position(&all[rank], all[rank].skip + all[rank].bytes - 1) >= reach)
            reach = position(&all[rank], all[rank].skip + all[rank].bytes - 1) + 1;
    }
    const Access* own = &all[world_rank];
    int size = random_below(2) ? reach : random_below(reach);
    unsigned char* model = calloc(reach, 1);
    for (int at = 0; at < size; at++)
        model[at] = 1 + at % 113;
    view_bytes(file);
    MPI_File_set_size(file, 0);
    MPI_File_write_at(file, 0, model, world_rank == 0 ? size : 0, MPI_BYTE, MPI_STATUS_IGNORE);

    MPI_Datatype etype, spaced;
    MPI_Type_contiguous(unit, MPI_BYTE, &etype);
    MPI_Type_create_resized(MPI_BYTE, 0, spacing, &spaced);
    MPI_Type_commit(&etype);
    MPI_Type_commit(&spaced);
    MPI_Info info = random_hints();
    MPI_File_set_view(file, own->displacement, etype, own->filetype.type, random_below(5) ? "native" : "external32",
                      info);
    MPI_File_set_atomicity(file, random_below(8) == 0);
    check_seeking(file, own, unit, size);
    MPI_Barrier(MPI_COMM_WORLD);

    unsigned char data[2 * most_bytes], wanted[2 * most_bytes];
    memset(wanted, untouched, sizeof wanted);
    int moved = 0;
    for (; moved < own->bytes && (writes || position(own, own->skip + moved) < size); moved++) {
        const int at = position(own, own->skip + moved);
        wanted[moved * spacing] = writes ? written_at(at) : model[at];
    }
    writes ? memcpy(data, wanted, sizeof data) : memset(data, untouched, sizeof data);
    CHECK_EQ(transfer(file, writes, own->skip / unit, data, own->bytes, spaced), moved);
    CHECK(memcmp(data, wanted, sizeof data) == 0);

    for (int rank = 0; rank < world_size; rank++) {
        for (int byte = 0; writes && byte < all[rank].bytes; byte++) {
            const int at = position(&all[rank], all[rank].skip + byte);
            model[at] = written_at(at);
            size = at >= size ? at + 1 : size;
        }
        free_flat(&all[rank].filetype);
    }
    check_file(file, model, size);
    MPI_Info_free(&info);
    MPI_Type_free(&etype);
    MPI_Type_free(&spaced);
    free(model);
    free(all);
}

static void run_trials(int writes) {
    MPI_File file = open_scratch(MPI_INFO_NULL);
    for (int trial = 0; trial < trials; trial++)
        run_trial(file, writes);
    MPI_File_close(&file);
}

TEST(writes_change_just_the_bytes_that_the_views_show) {
    run_trials(1);
}

TEST(reads_give_the_bytes_that_the_view_shows_up_to_the_end_of_the_file) {
    run_trials(0);
}

TEST(sieved_writes_keep_the_bytes_that_others_write_meanwhile) {
    enum { count = 2000, rounds = 20 };
    MPI_File file = open_scratch(MPI_INFO_NULL);
    deal_ints(file, "native");
    const int descriptor = open(scratch_name(), O_WRONLY);
    int values[count];
    for (int round = 1; round <= rounds; round++) {
        for (int i = 0; i < count; i++)
            values[i] = round;
        // Rank 0 writes its ints without MPI, and with no lock.
        for (int i = 0; i < count; i += world_rank == 0 ? 1 : 20)
            if (world_rank == 0)
                CHECK_EQ(pwrite(descriptor, &round, sizeof round, i * world_size * sizeof round), sizeof round);
            else
                MPI_File_write_at(file, i, values, 20, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at_all(file, 0, values, count, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            CHECK_EQ(values[i], round);
    }
    close(descriptor);
    MPI_File_close(&file);
}

TEST(a_view_of_terabytes_costs_only_what_is_accessed) {
    const MPI_Offset far = (MPI_Offset)1 << 33;
    MPI_Datatype row, grid;
    MPI_Type_vector(1 << 20, 1, world_size, MPI_INT, &row);
    MPI_Type_create_hvector(1000, 1, far, row, &grid);
    MPI_Type_commit(&grid);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_write", "enable");
    MPI_File file = open_scratch(info);
    MPI_File_set_view(file, world_rank * sizeof(int), MPI_INT, grid, "native", MPI_INFO_NULL);
    int values[2] = {world_rank, 100 + world_rank}, found = -1;
    MPI_File_write_at_all(file, (1 << 20) - 1, values, 2, MPI_INT, MPI_STATUS_IGNORE);
    view_bytes(file);
    CHECK_EQ(size_of(file), far + world_size * sizeof(int));
    MPI_File_read_at(file, far + world_rank * sizeof(int), &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(found, 100 + world_rank);
    MPI_File_close(&file);
    MPI_Info_free(&info);
    MPI_Type_free(&row);
    MPI_Type_free(&grid);
}

TEST(a_view_for_reading_may_show_bytes_twice) {
    const int values[] = {10, 11, 12}, lengths[] = {3, 2}, places[] = {0, 1}, wanted[] = {10, 11, 12, 11, 12};
    MPI_File writer = open_scratch(MPI_INFO_NULL), reader;
    MPI_File_write_at_all(writer, 0, values, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Datatype twice;
    MPI_Type_indexed(2, lengths, places, MPI_INT, &twice);
    MPI_Type_commit(&twice);
    MPI_File_set_errhandler(writer, MPI_ERRORS_RETURN);
    CHECK_ERROR_CLASS(MPI_File_set_view(writer, 0, MPI_INT, twice, "native", MPI_INFO_NULL), MPI_ERR_IO);

    int found[5] = {0};
    MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_RDONLY, MPI_INFO_NULL, &reader);
    MPI_File_set_view(reader, 0, MPI_INT, twice, "native", MPI_INFO_NULL);
    MPI_File_read_all(reader, found, 5, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(memcmp(found, wanted, sizeof found) == 0);
    MPI_File_close(&reader);
    MPI_File_close(&writer);
    MPI_Type_free(&twice);
}
