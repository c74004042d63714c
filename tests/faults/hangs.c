// Programs that hang, and programs that only seem to. hangs_test.py finds a call's line by the comment on it.
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/// Twice what it takes to find a deadlock.
enum { long_pause = 3 };
static int value;
static char large[1 << 20];

static void receive(int source, int tag, MPI_Comm comm) {
    MPI_Recv(&value, 1, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE); // receive
}

static void send_to(int dest, int tag, MPI_Comm comm) {
    MPI_Send(&value, 1, MPI_INT, dest, tag, comm);
}

static void in_thread(void* (*run)(void*), void* argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0);
}

static void wrong_tag(void) {
    if (rank == 0) {
        printf("last words");
        receive(1, 7, WORLD);
    }
    if (rank == 1)
        send_to(0, 8, WORLD);
    MPI_Barrier(WORLD); // barrier
}

static void wrong_communicator(void) {
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "the\nothers");
    if (rank == 0)
        receive(0, 7, reversed);
    else
        send_to(0, 7, WORLD);
}

static void ring(void) {
    receive((rank + 1) % size, 0, WORLD);
}

static void head_to_head(void) {
    MPI_Send(large, sizeof large, MPI_BYTE, 1 - rank, 3, WORLD);
}

static void requests(void) {
    MPI_Request both[2];
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &both[0]);
    if (rank == 0)
        MPI_Issend(large, 1, MPI_BYTE, 1, 4, WORLD, &both[1]);
    else
        MPI_Ibarrier(WORLD, &both[1]);
    if (rank == 0)
        MPI_Waitany(2, both, &value, MPI_STATUS_IGNORE);
    else if (rank == 1)
        MPI_Wait(&both[1], MPI_STATUS_IGNORE);
    else
        MPI_Probe(0, 5, WORLD, MPI_STATUS_IGNORE);
}

static void no_root(void) {
    MPI_Bcast(&value, 1, MPI_INT, 1 - rank, WORLD);
}

static void absent_from_node_segment(void) {
    for (int round = 0; round < 100 + rank; ++round)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
    receive(1, 0, WORLD);
}

static void lock_held(void) {
    MPI_Win window;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, WORLD, &window);
    if (rank == 1)
        receive(0, 0, WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(large, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, window);
    MPI_Win_flush(0, window);
    send_to(1, 0, WORLD);
    receive(1, 0, WORLD);
}

static void* idle(void* unused) {
    pause();
    return unused;
}

static void ring_with_idle_thread(void) {
    in_thread(idle, NULL);
    ring();
}

static void* run_ring(void* unused) {
    ring();
    return unused;
}

static void ring_in_two_threads(void) {
    in_thread(run_ring, NULL);
    ring();
}

static void sender_has_left(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Finalize();
    if (rank == 0)
        receive(1, 0, comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    _exit(0);
}

static void two_roots(void) {
    MPI_Bcast(&value, 1, MPI_INT, rank, WORLD);
}

static void two_roots_elsewhere(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Bcast(&value, 1, MPI_INT, rank, copy);
    MPI_Comm_free(&copy);
}

// From here on, every scenario ends well.

static void slow_rank(void) {
    if (rank == 0)
        receive(1, 0, WORLD);
    else if (sleep(long_pause) == 0)
        send_to(0, 0, WORLD);
}

static void* send_late(void* unused) {
    sleep(long_pause);
    send_to(1, 0, WORLD);
    return unused;
}

static void slow_thread(void) {
    if (rank == 0)
        in_thread(send_late, NULL);
    receive(1 - rank, 0, WORLD);
    if (rank == 1)
        send_to(0, 0, WORLD);
}

static MPI_Request generalised;

static void complete(int signal) {
    (void)signal;
    MPI_Grequest_complete(generalised); // NOLINT(bugprone-signal-handler): a thread would be an excuse of its own
}

static void slow_generalised_request(void) {
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &generalised);
    MPI_Request request = generalised;
    signal(SIGALRM, complete);
    alarm(long_pause);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void test_loop(void) {
    int has_come = 0;
    for (const double end = MPI_Wtime() + long_pause; rank == 1 && MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(0, 0, WORLD, &has_come, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

/// Every rank is nearly always asleep in the same call.
static void slow_relay(void) {
    for (int lap = 0; lap < 5; ++lap) {
        if (rank > 0 || lap > 0)
            receive((rank + size - 1) % size, 0, WORLD);
        usleep(long_pause * 1000000 / 5 / size);
        if (rank < size - 1 || lap < 4)
            send_to((rank + 1) % size, 0, WORLD);
    }
}

/// The test stops rank 1 in its receive, and then lets rank 0 send.
static void stopped_receiver(void) {
    MPI_Barrier(WORLD);
    if (rank == 1)
        dprintf(STDOUT_FILENO, "%d\n", getpid());
    if (rank == 0 && getchar() != EOF)
        send_to(1, 0, WORLD);
    receive(1 - rank, 0, WORLD);
    if (rank == 1)
        send_to(0, 0, WORLD);
}

static void child_has_finalized(void) {
    char* words[] = {"child_has_finalized", NULL};
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL)
        return;
    MPI_Comm_spawn(program, words, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    receive(0, 0, other);
}

/// It never ends, but cannot be known not to.
static void mixed_company(void) {
    MPI_Barrier(WORLD);
    if (rank == 0) {
        dprintf(STDOUT_FILENO, "ready\n");
        pause();
    }
    for (int has_come = 0; rank == 1 && !has_come; usleep(1000))
        MPI_Iprobe(0, 0, WORLD, &has_come, MPI_STATUS_IGNORE);
    receive(0, 9, WORLD);
}

/// Over TCP. Rank 1 takes a message off its socket, as if the network had lost it.
static void lost_in_the_network(void) {
    MPI_Barrier(WORLD);
    if (rank == 0) {
        sleep(1);
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
        return;
    }
    for (int descriptor = 0;; descriptor = (descriptor + 1) % 256, usleep(100)) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        if (getpeername(descriptor, (struct sockaddr*)&peer, &size) == 0 && peer.ss_family != AF_UNIX &&
            recv(descriptor, large, sizeof large, MSG_DONTWAIT) > 0)
            break;
    }
    receive(0, 0, WORLD);
}

const struct Scenario scenarios[] = {
    SCENARIO(wrong_tag),
    SCENARIO(wrong_communicator),
    SCENARIO(ring),
    SCENARIO(head_to_head),
    SCENARIO(requests),
    SCENARIO(no_root),
    SCENARIO(absent_from_node_segment),
    SCENARIO(lock_held),
    SCENARIO(ring_with_idle_thread),
    SCENARIO(ring_in_two_threads),
    SCENARIO(sender_has_left),
    SCENARIO(child_has_finalized),
    SCENARIO(lost_in_the_network),
    SCENARIO(two_roots),
    SCENARIO(two_roots_elsewhere),
    SCENARIO(slow_rank),
    SCENARIO(slow_thread),
    SCENARIO(slow_generalised_request),
    SCENARIO(test_loop),
    SCENARIO(slow_relay),
    SCENARIO(stopped_receiver),
    SCENARIO(mixed_company),
    {NULL, NULL},
};
