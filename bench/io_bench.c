// Collective writes and reads of a file whose blocks are dealt out to the ranks in turn. Prints "case microseconds" per
// line. The file stays in the page cache, so this times the library and not the disk.
// Usage: io_bench io [substring of case names]
#define _GNU_SOURCE
#include "timing.h"

#include <mpi.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { file_bytes = 16 << 20 };

static int rank, size, words;
static uint64_t* data;
static const char* filter = "";

static void require(int holds, const char* what) {
    if (!holds) {
        fprintf(stderr, "rank %d: %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/// What the file holds in this word.
static uint64_t value_at(long word, int block_words) {
    return 1 + (word + block_words) * 2654435761 % 1000000007;
}

static long file_word(long own_word, int block_words) {
    return (own_word / block_words * size + rank) * block_words + own_word % block_words;
}

static void write_step(MPI_File file) {
    MPI_File_write_at_all(file, 0, data, words, MPI_UINT64_T, MPI_STATUS_IGNORE);
}

static void read_step(MPI_File file) {
    MPI_File_read_at_all(file, 0, data, words, MPI_UINT64_T, MPI_STATUS_IGNORE);
}

static double batch(void (*step)(MPI_File), MPI_File file, long repeats) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    for (long i = 0; i < repeats; i++)
        step(file);
    double seconds = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/// The seconds of one step, or 0 if the case is left out. The step runs at least once.
static double time_step(const char* name, void (*step)(MPI_File), MPI_File file) {
    double samples[sample_count];
    long repeats = 1;
    batch(step, file, 1);
    if (!strstr(name, filter))
        return 0;
    while (batch(step, file, repeats) < shortest_batch)
        repeats *= 2;
    for (int i = 0; i < sample_count; i++)
        samples[i] = batch(step, file, repeats);
    return median(samples) / repeats;
}

static void check_file(const char* path, int block_words) {
    FILE* file = fopen(path, "rb");
    uint64_t found;
    require(file != NULL, "the file is missing");
    for (long word = 0; word < (long)words * size; word++)
        require(fread(&found, 8, 1, file) == 1 && found == value_at(word, block_words), "the file is wrong");
    fclose(file);
}

static void measure(const char* path, int block_bytes) {
    char write_name[40], read_name[40];
    snprintf(write_name, sizeof write_name, "io_write_%d_by_%d", block_bytes, size);
    snprintf(read_name, sizeof read_name, "io_read_%d_by_%d", block_bytes, size);
    if (!strstr(write_name, filter) && !strstr(read_name, filter))
        return;
    // Some libraries take seconds over a whole file of the smallest blocks.
    const int block_words = block_bytes / 8, blocks = file_bytes / (block_bytes < 64 ? 8 : 1) / size / block_bytes;
    words = blocks * block_words;
    for (long i = 0; i < words; i++)
        data[i] = value_at(file_word(i, block_words), block_words);

    MPI_File file;
    MPI_Datatype dealt;
    MPI_Type_vector(blocks, block_words, block_words * size, MPI_UINT64_T, &dealt);
    MPI_Type_commit(&dealt);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, (MPI_Offset)rank * block_bytes, MPI_UINT64_T, dealt, "native", MPI_INFO_NULL);
    const double write_seconds = time_step(write_name, write_step, file);
    if (rank == 0)
        check_file(path, block_words);
    memset(data, 0, 8L * words);
    const double read_seconds = time_step(read_name, read_step, file);
    for (long i = 0; i < words; i++)
        require(data[i] == value_at(file_word(i, block_words), block_words), "the data read is wrong");
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Type_free(&dealt);

    if (rank == 0 && write_seconds > 0)
        print_figure(write_name, write_seconds);
    if (rank == 0 && read_seconds > 0)
        print_figure(read_name, read_seconds);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    filter = argc > 2 ? argv[2] : "";
    data = malloc(file_bytes / size);

    // Beside the program, whose folder the comparison removes even if a run is cut short.
    char path[4096];
    snprintf(path, sizeof path, "%s.%d.data", argv[0], getpid());
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    const int blocks[] = {8, 512, 16 << 10, 1 << 20};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        measure(path, blocks[i]);
    MPI_Finalize();
    return 0;
}
