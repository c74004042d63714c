// Mixed traffic in which a timer kills ranks, so at any instruction. CHAOS_SEED chooses the traffic, the victims and
// the moments. Every call that succeeds must have the right result, and each survivor prints what was agreed.
#include "scenario.h"

#include <mpi-ext.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { rounds = 8, steps_per_round = 6, most_ranks = 8, most_ints = 1 << 17 };

#define IGNORE MPI_STATUS_IGNORE

/// Every rank throws it alike.
static unsigned long long die;
static MPI_Comm comm;
static int place, members, step;
static int sent[most_ints], received[most_ints];

static int roll(int sides) {
    die = die * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((die >> 33) % sides);
}

static void fill(int count) {
    for (int at = 0; at < count; ++at)
        sent[at] = step * 1000 + place + at;
}

/// `count` ints at `into` are those that rank `from` filled in from `first` on.
static void check_from(int from, int first, int count, int into) {
    for (int at = 0; at < count; ++at)
        if (received[into + at] != step * 1000 + from + first + at)
            FAIL("int %d of %d from rank %d in step %d is %d", at, count, from, step, received[into + at]);
}

static bool works(int code) {
    CHECK(code == MPI_SUCCESS || code == MPIX_ERR_PROC_FAILED || code == MPIX_ERR_REVOKED);
    if (code != MPI_SUCCESS)
        MPIX_Comm_revoke(comm);
    return code == MPI_SUCCESS;
}

static bool pass_round_ring(int count) {
    const int behind = (place + members - 1) % members;
    if (!works(MPI_Sendrecv(sent, count, MPI_INT, (place + 1) % members, step, received, count, MPI_INT, behind, step,
                            comm, IGNORE)))
        return false;
    check_from(behind, 0, count, 0);
    return true;
}

/// Each rank writes to every inbox, and takes what comes from any source.
static bool flood_all(int count) {
    enum { repeats = 4 };
    MPI_Request sends[repeats * most_ranks];
    bool is_well = true;
    count = count / most_ranks + 1;
    for (int each = 0; each < repeats * members; ++each)
        MPI_Isend(sent, count, MPI_INT, each % members, step, comm, &sends[each]);
    for (int each = 0; is_well && each < repeats * members; ++each) {
        MPI_Status status;
        MPI_Message message;
        is_well = each % 2 ? works(MPI_Recv(received, count, MPI_INT, MPI_ANY_SOURCE, step, comm, &status))
                           : works(MPI_Mprobe(MPI_ANY_SOURCE, step, comm, &message, &status)) &&
                                 works(MPI_Mrecv(received, count, MPI_INT, &message, IGNORE));
        if (is_well)
            check_from(status.MPI_SOURCE, 0, count, 0);
    }
    for (int each = 0; each < repeats * members; ++each)
        is_well &= works(MPI_Wait(&sends[each], IGNORE));
    return is_well;
}

static bool reduce(int count) {
    MPI_Request request;
    if (step % 2)
        MPI_Iallreduce(sent, received, count, MPI_INT, MPI_MAX, comm, &request);
    if (!works(step % 2 ? MPI_Wait(&request, IGNORE) : MPI_Allreduce(sent, received, count, MPI_INT, MPI_MAX, comm)))
        return false;
    check_from(members - 1, 0, count, 0);
    return true;
}

static bool broadcast(int count) {
    const int root = step % members;
    if (!works(MPI_Bcast(place == root ? sent : received, count, MPI_INT, root, comm)))
        return false;
    check_from(root, 0, place == root ? 0 : count, 0);
    return true;
}

static bool transpose(int count) {
    const int block = count / members;
    if (!works(MPI_Alltoall(sent, block, MPI_INT, received, block, MPI_INT, comm)))
        return false;
    for (int from = 0; from < members; ++from)
        check_from(from, place * block, block, from * block);
    return true;
}

static bool split(int count) {
    MPI_Comm part;
    int place_in_part = -1;
    if (!works(MPI_Comm_split(comm, place % 2, count, &part)))
        return false;
    MPI_Comm_rank(part, &place_in_part);
    CHECK_EQ(place_in_part, place / 2);
    return works(MPI_Comm_free(&part));
}

/// Each rank adds its data to the next one's part, under a lock that the one before also wants.
static bool use_window(int count) {
    MPI_Win win;
    int* part = received;
    const MPI_Aint bytes = count * (MPI_Aint)sizeof(int);
    if (!works(step % 2 ? MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, comm, &part, &win)
                        : MPI_Win_create(part, bytes, sizeof(int), MPI_INFO_NULL, comm, &win)))
        return false;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    const int next = (place + 1) % members;
    const bool is_well = works(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win)) &&
                         works(MPI_Accumulate(sent, count, MPI_INT, next, 0, count, MPI_INT, MPI_REPLACE, win)) &&
                         works(MPI_Win_unlock(next, win)) && works(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win)) &&
                         works(MPI_Win_unlock(0, win)) && works(MPI_Win_fence(0, win));
    for (int at = 0; is_well && at < count; ++at)
        received[at] = part[at];
    if (is_well)
        check_from((place + members - 1) % members, 0, count, 0);
    return works(MPI_Win_free(&win)) && is_well;
}

static bool (*const kinds[])(int) = {pass_round_ring, flood_all, flood_all, reduce,
                                     broadcast,       transpose, split,     use_window};

static void arm(long microseconds) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 * microseconds + 1}, NULL);
}

static void adopt(MPI_Comm next) {
    comm = next;
    MPI_Comm_rank(comm, &place);
    MPI_Comm_size(comm, &members);
}

/// The first victim dies in the traffic of some round, or just before an agreement. Each further one dies during the
/// recovery from an earlier death, or while the ranks finalize.
static void chaos(void) {
    const char* seed = getenv("CHAOS_SEED");
    const char* deaths = getenv("CHAOS_DEATHS");
    CHECK(seed && deaths && size <= most_ranks);
    die = strtoull(seed, NULL, 10) * 0x9e3779b97f4a7c15ULL;
    const int turn = (rank + (roll(2) ? roll(size) : 0)) % size;
    const int first_step = roll(rounds * (steps_per_round + 1));
    const int delay = roll(16 << roll(8)) * (turn + 1);
    const bool is_doomed = turn < strtol(deaths, NULL, 10);
    const bool dies_last = roll(2 * size) == turn;
    unsigned history = 0;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm shrunk;
    MPIX_Comm_shrink(WORLD, &shrunk);
    adopt(shrunk);
    for (int round = 0; round < rounds; ++round) {
        int is_well = true;
        for (int each = 0; each <= steps_per_round; ++each, ++step) {
            const int kind = roll(sizeof kinds / sizeof *kinds), count = 1 + roll(1 << roll(18));
            if (is_doomed && turn == 0 && step == first_step)
                arm(delay);
            if (is_well && each < steps_per_round) {
                fill(count);
                is_well = kinds[kind](count);
            }
        }
        if (is_doomed && !is_well && !dies_last)
            arm(delay);
        const int code = MPIX_Comm_agree(comm, &is_well);
        history = history * 31 + 2 * code + is_well;
        if (code != MPI_SUCCESS || !is_well) {
            CHECK_EQ(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
            MPI_Comm_free(&comm);
            adopt(shrunk);
            history = history * 31 + members;
        }
    }
    dprintf(STDOUT_FILENO, "%x\n", history);
    if (is_doomed) {
        arm(delay);
        MPI_Finalize();
        pause();
    }
}

const struct Scenario scenarios[] = {SCENARIO(chaos), {NULL, NULL}};
