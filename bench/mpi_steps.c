#include "mpi_steps.h"

#include "timing.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int rank, size, peer, thorough, block_length, block_stride;
double *out, *in, tick;
MPI_Datatype shape;
MPI_Win win;

void require(int holds) {
    if (holds)
        return;
    fprintf(stderr, "rank %d: wrong data\n", rank);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void stamp(int n) {
    out[0] = out[n - 1] = tick;
}

// Between its stamped ends, a block of `in` is `factor` times a block of `out`, which is the same on every rank.
static void expect_body(long at, long from, int n, int factor) {
    for (int i = 1; thorough && i < n - 1; i++)
        require(in[at + i] == factor * out[from + i]);
}

static void expect_ends(int n, double value) {
    require(in[0] == value && in[n - 1] == value);
}
static void expect(int n, int factor) {
    expect_ends(n, factor * tick);
    expect_body(0, 0, n, factor);
}

void pingpong(int n) {
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn) {
            stamp(n);
            MPI_Send(out, n, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD);
        } else {
            MPI_Recv(in, n, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            expect(n, 1);
        }
    }
}

// As an application would: the sender writes every element and the receiver reads every one.
void pingpong_touched(int n) {
    const uint64_t odd = 0x9E3779B97F4A7C15, seed = (uint64_t)tick * odd;
    uint64_t *sent = (uint64_t*)out, *received = (uint64_t*)in, wrong = 0;
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn) {
            for (uint64_t i = 0, word = seed; i < (uint64_t)n; i++, word += odd)
                sent[i] = word;
            MPI_Send(sent, n, MPI_UINT64_T, peer, 1, MPI_COMM_WORLD);
        } else {
            MPI_Recv(received, n, MPI_UINT64_T, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (uint64_t i = 0, word = seed; i < (uint64_t)n; i++, word += odd)
                wrong |= received[i] ^ word;
            require(!wrong);
        }
    }
}

void pingpong_shape(int last) {
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn) {
            stamp(last + 1);
            MPI_Send(out, 1, shape, peer, 1, MPI_COMM_WORLD);
        } else {
            MPI_Recv(in, 1, shape, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            expect_ends(last + 1, tick);
        }
    }
    for (int i = 1; thorough && i < last; i++)
        require(in[i] == (i % block_stride < block_length ? out[i] : 0));
}

int window_for(int n) {
    return n * 8L * window <= buffer_bytes ? window : buffer_bytes / (n * 8);
}

void stream(int n) {
    MPI_Request r[window];
    const int count = window_for(n);
    for (int i = 0; i < count; i++) {
        if (rank == 0) {
            out[(long)i * n] = tick + i;
            MPI_Isend(out + (long)i * n, n, MPI_DOUBLE, 1, 2, MPI_COMM_WORLD, r + i);
        } else
            MPI_Irecv(in + (long)i * n, n, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD, r + i);
    }
    MPI_Waitall(count, r, MPI_STATUSES_IGNORE);
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return;
    }
    for (int i = 0; i < count; i++) {
        require(in[(long)i * n] == tick + i);
        expect_body((long)i * n, (long)i * n, n, 1);
    }
    MPI_Send(NULL, 0, MPI_BYTE, 0, 3, MPI_COMM_WORLD);
}

void halo(int n) {
    MPI_Request r[2];
    stamp(n);
    MPI_Irecv(in, n, MPI_DOUBLE, (rank + size - 1) % size, 4, MPI_COMM_WORLD, r);
    MPI_Isend(out, n, MPI_DOUBLE, (rank + 1) % size, 4, MPI_COMM_WORLD, r + 1);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    expect(n, 1);
}

// Many posted receives, matched in the opposite order.
void deep_queue(int n) {
    static MPI_Request r[deep];
    if (rank == 1)
        for (int i = 0; i < n; i++)
            MPI_Irecv(in + i, 1, MPI_DOUBLE, 0, i, MPI_COMM_WORLD, r + i);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        for (int i = n - 1; i >= 0; i--) {
            out[0] = tick + i;
            MPI_Send(out, 1, MPI_DOUBLE, 1, i, MPI_COMM_WORLD);
        }
    if (rank == 1) {
        MPI_Waitall(n, r, MPI_STATUSES_IGNORE);
        require(in[0] == tick && in[n - 1] == tick + n - 1);
    }
}

void overlapped_send(int n) {
    MPI_Request r;
    if (rank == 0) {
        stamp(n);
        MPI_Isend(out, n, MPI_DOUBLE, 1, 5, MPI_COMM_WORLD, &r);
        compute();
        MPI_Wait(&r, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(in, n, MPI_DOUBLE, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect(n, 1);
    }
}

void overlapped_receive(int n) {
    MPI_Request r;
    if (rank == 0) {
        MPI_Irecv(in, n, MPI_DOUBLE, 1, 5, MPI_COMM_WORLD, &r);
        compute();
        MPI_Wait(&r, MPI_STATUS_IGNORE);
        expect(n, 1);
    } else {
        stamp(n);
        MPI_Send(out, n, MPI_DOUBLE, 0, 5, MPI_COMM_WORLD);
    }
}

// Rank 1 needs the result before it can compute, so without overlap the two computations follow one another.
void overlapped_allreduce(int n) {
    MPI_Request r;
    MPI_Barrier(MPI_COMM_WORLD);
    stamp(n);
    MPI_Iallreduce(out, in, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &r);
    if (rank == 0)
        compute();
    MPI_Wait(&r, MPI_STATUS_IGNORE);
    if (rank != 0)
        compute();
    expect(n, size);
}

static void* stream_on_own_tag(void* tag_address) {
    const int tag = *(const int*)tag_address;
    MPI_Request r[window];
    int values[window];
    for (int sent = 0; sent < thread_messages; sent += window) {
        for (int i = 0; i < window; i++) {
            values[i] = rank == 0 ? tag + sent + i : -1;
            if (rank == 0)
                MPI_Isend(values + i, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, r + i);
            else
                MPI_Irecv(values + i, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, r + i);
        }
        MPI_Waitall(window, r, MPI_STATUSES_IGNORE);
        require(values[window - 1] == tag + sent + window - 1);
    }
    return NULL;
}

void stream_from_threads(int n) {
    pthread_t threads[window];
    int tags[window];
    for (int i = 0; i < n; i++) {
        tags[i] = 100 + i;
        require(pthread_create(threads + i, NULL, stream_on_own_tag, tags + i) == 0);
    }
    for (int i = 0; i < n; i++)
        pthread_join(threads[i], NULL);
}

void barrier(int n) {
    (void)n;
    MPI_Barrier(MPI_COMM_WORLD);
}
void allreduce(int n) {
    stamp(n);
    MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    expect(n, size);
}

void allgather(int n) {
    stamp(n);
    MPI_Allgather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, MPI_COMM_WORLD);
    expect_ends(n * size, tick);
    for (int from = 0; thorough && from < size; from++)
        expect_body(from * n, 0, n, 1);
}

void iallreduce(int n) {
    MPI_Request r;
    stamp(n);
    MPI_Iallreduce(out, in, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &r);
    MPI_Wait(&r, MPI_STATUS_IGNORE);
    expect(n, size);
}

void bcast(int n) {
    const int root = (long)tick % size;
    if (rank == root && thorough)
        memcpy(in, out, n * sizeof *in);
    if (rank == root)
        in[0] = in[n - 1] = tick;
    MPI_Bcast(in, n, MPI_DOUBLE, root, MPI_COMM_WORLD);
    expect(n, 1);
}

void alltoall(int n) {
    for (int to = 0; to < size; to++)
        out[to * n] = out[to * n + n - 1] = tick + to;
    MPI_Alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, MPI_COMM_WORLD);
    expect_ends(n * size, tick + rank);
    for (int from = 0; thorough && from < size; from++)
        expect_body(from * n, rank * n, n, 1);
}

void comm_split(int n) {
    MPI_Comm comm;
    int new_rank;
    (void)n;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    MPI_Comm_rank(comm, &new_rank);
    require(new_rank == size - 1 - rank);
    MPI_Comm_free(&comm);
}

void put_get(int n) {
    if (rank != 0)
        return;
    stamp(n);
    MPI_Put(out, n, MPI_DOUBLE, 1, 8, n, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    MPI_Get(in, n, MPI_DOUBLE, 1, 8, n, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    expect(n, 1);
}

void put(int n) {
    if (thorough)
        put_get(n);
    if (rank != 0)
        return;
    MPI_Put(out, n, MPI_DOUBLE, 1, 8, n, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
}

void get(int n) {
    if (thorough)
        put_get(n);
    if (rank != 0)
        return;
    in[0] = in[n - 1] = 0;
    MPI_Get(in, n, MPI_DOUBLE, 1, 8, n, MPI_DOUBLE, win);
    MPI_Win_flush(1, win);
    expect_ends(n, out[0]);
}

void fetch_add(int n) {
    const long one = 1;
    long first, second;
    (void)n;
    if (rank != 0)
        return;
    MPI_Fetch_and_op(&one, &first, MPI_LONG, 1, 0, MPI_SUM, win);
    MPI_Win_flush(1, win);
    MPI_Fetch_and_op(&one, &second, MPI_LONG, 1, 0, MPI_SUM, win);
    MPI_Win_flush(1, win);
    require(second == first + 1);
}
