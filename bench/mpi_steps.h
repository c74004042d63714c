// The steps that mpi_bench.c times. Each moves `n` doubles from `out` to `in`, and checks what arrives.
#pragma once

#include <mpi.h>

enum {
    kib = 1024,
    mib = 1024 * 1024,
    buffer_bytes = 32 * mib,
    window = 64,
    deep = 2048,
    thread_messages = 64 * window
};

extern int rank, size, peer;
extern double *out, *in;
/// Counts the steps, and is stamped on the ends of their data.
extern double tick;
/// Whether a step checks all of its data, or only the ends.
extern int thorough;
/// What pingpong_shape sends: a vector with these blocks.
extern MPI_Datatype shape;
extern int block_length, block_stride;
extern MPI_Win win;

/// Ends the job unless `holds`.
void require(int holds);
/// How many messages of `n` doubles a step of `stream` sends.
int window_for(int n);

void pingpong(int n);
void pingpong_touched(int n);
void pingpong_shape(int last);
void stream(int n);
void halo(int n);
void deep_queue(int n);
// In these, rank 0 computes between starting an operation and waiting for it.
void overlapped_send(int n);
void overlapped_receive(int n);
void overlapped_allreduce(int n);
/// `n` threads of rank 0 send at once, each `thread_messages` small messages to a thread of rank 1.
void stream_from_threads(int n);
void barrier(int n);
void allreduce(int n);
void allgather(int n);
void iallreduce(int n);
void bcast(int n);
void alltoall(int n);
void comm_split(int n);
void put_get(int n);
void put(int n);
void get(int n);
void fetch_add(int n);
