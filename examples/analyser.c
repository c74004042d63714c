// Watches any program, unmodified and of any ABI, and tells how much each of its ranks sends and how long it spends in
// calls.
//
//     mpiexec -n 8 ./solver input.txt : --analyser -n 2 analyser
#include <VMPI.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long long calls, messages, bytes;
    double seconds;
    VMPI_Event longest;
} Figures;

static void check(int result) {
    if (result != VMPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void count(Figures* figures, const VMPI_Event* event) {
    const double seconds = event->end - event->begin;
    if (event->kind == VMPI_EVENT_SEND) {
        ++figures->messages;
        figures->bytes += event->bytes;
    } else if (event->kind == VMPI_EVENT_CALL) {
        ++figures->calls;
        figures->seconds += seconds;
        if (seconds >= figures->longest.end - figures->longest.begin)
            figures->longest = *event;
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    check(VMPI_Init(&argc, &argv));
    int job_size;
    MPI_Comm_size(VMPI_Get_vmpi_comm(), &job_size);
    Figures* by_rank = calloc(job_size, sizeof *by_rank);

    VMPI_Map map = {0};
    VMPI_Stream* stream;
    VMPI_Block block;
    check(VMPI_Subscribe(VMPI_MAP_SAME_NODE, &map, &stream));
    for (check(VMPI_Stream_read(stream, &block)); block.data; check(VMPI_Stream_read(stream, &block))) {
        const VMPI_Event* events = block.data;
        for (size_t i = 0; i < block.bytes / sizeof *events; ++i)
            count(&by_rank[block.source], &events[i]);
    }

    for (int i = 0; i < map.count; ++i) {
        const Figures* of = &by_rank[map.ranks[i]];
        printf("rank %d sent %lld bytes in %lld messages, and spent %.3f s in %lld calls; the longest was %s at %s\n",
               map.ranks[i], of->bytes, of->messages, of->seconds, of->calls, of->longest.call, of->longest.site);
    }

    free(by_rank);
    check(VMPI_Stream_close(&stream));
    check(VMPI_Map_free(&map));
    check(VMPI_Release());
    return MPI_Finalize();
}
