// A stream's bandwidth beside plain send's, in one run: mpiexec -n 2 stream_bench [MIB_PER_SAMPLE]
// First the ends touch only a block's last word. Then the writer fills each block, and the reader sums it.
#include "timing.h"

#include <VMPI.h>
#include <string.h>

enum Way { plain_send, stream_in_place, stream_copying, way_count };
enum { credits = 4, largest = 4 << 20 };

static int rank;
static int uses_data;
static long buffer[largest / sizeof(long)];

static void require(int holds) {
    if (!holds)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void put(enum Way way, VMPI_Stream* stream, int bytes, long number) {
    void* block = buffer;
    if (way == stream_in_place)
        require(VMPI_Stream_reserve(stream, &block) == VMPI_SUCCESS);
    if (uses_data)
        memset(block, 0, bytes);
    ((long*)block)[bytes / sizeof(long) - 1] = number;
    if (way == plain_send)
        MPI_Send(block, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        require((way == stream_in_place ? VMPI_Stream_commit(stream, bytes)
                                        : VMPI_Stream_write(stream, block, bytes)) == VMPI_SUCCESS);
}

static void get(enum Way way, VMPI_Stream* stream, int bytes, long number) {
    VMPI_Block block = {buffer};
    if (way == plain_send)
        MPI_Recv(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        require(VMPI_Stream_read(stream, &block) == VMPI_SUCCESS);
    const size_t words = bytes / sizeof(long);
    long sum = 0;
    // A word of each cache line brings all of it.
    for (size_t word = uses_data ? 7 : words - 1; word < words; word += 8)
        sum += ((const long*)block.data)[word];
    require(sum == number);
}

/// In GB/s.
static double bandwidth(enum Way way, VMPI_Stream* stream, int bytes, long blocks) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    for (long number = 0; number < blocks; ++number)
        (rank == 0 ? put : get)(way, stream, bytes, number);
    MPI_Barrier(MPI_COMM_WORLD);
    return 1e-9 * bytes * (double)blocks / (now() - start);
}

static void print_table(long volume) {
    const VMPI_Map other = {1, (int[]){1 - rank}};
    if (rank == 0)
        printf("%s\nblock KiB   send GB/s   stream in place   stream with a copy\n",
               uses_data ? "written and read" : "untouched");
    for (int bytes = 4 << 10; bytes <= largest; bytes *= 2) {
        // Memory that has never been written is one shared page, which would flatter the copies.
        memset(buffer, 1, sizeof buffer);
        VMPI_Stream* streams[way_count] = {NULL};
        const VMPI_Stream_mode mode = rank == 0 ? VMPI_STREAM_WRITE : VMPI_STREAM_READ;
        for (int way = stream_in_place; way < way_count; ++way)
            require(VMPI_Stream_open(&other, VMPI_get_new_tag(), mode, bytes, credits, &streams[way]) == VMPI_SUCCESS);
        double samples[way_count][sample_count];
        for (int sample = 0; sample < sample_count; ++sample)
            for (int way = 0; way < way_count; ++way)
                samples[way][sample] = bandwidth(way, streams[way], bytes, volume / bytes + 1);
        const double plain = median(samples[plain_send]);
        const double in_place = median(samples[stream_in_place]), copying = median(samples[stream_copying]);
        if (rank == 0)
            printf("%9d %11.2f %10.2f %5.0f%% %13.2f %5.0f%%\n", bytes >> 10, plain, in_place, 100 * in_place / plain,
                   copying, 100 * copying / plain);
        for (int way = stream_in_place; way < way_count; ++way)
            VMPI_Stream_close(&streams[way]);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require(VMPI_Init(&argc, &argv) == VMPI_SUCCESS && VMPI_Get_desc()->size == 2);
    const long volume = (argc > 1 ? strtol(argv[1], NULL, 10) : 256) << 20;
    for (uses_data = 0; uses_data < 2; ++uses_data)
        print_table(volume);
    VMPI_Release();
    return MPI_Finalize();
}
