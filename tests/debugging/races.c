// Programs whose output depends on the choices that MPI leaves open. With CORRECT set, most do nearly the same without.
#include "scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE
#define EITHER(wrong, right) (getenv("CORRECT") ? (right) : (wrong))

static unsigned long history;

static void note(long outcome) {
    history = history * 1000003 + (unsigned long)outcome + 1;
}

static int receive_any(void) {
    int sender = 0;
    MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); // any_receive
    return sender;
}

static void send_rank(int to) {
    MPI_Send(&rank, 1, MPI_INT, to, 0, WORLD); // send_rank
}

/// Each rank takes 2,500 messages from any source.
static void many_wildcards(void) {
    enum { rounds = 50, burst = 50 };
    MPI_Request sends[burst];
    for (int round = 0; round < rounds; round++) {
        for (int message = 0; message < burst; message++)
            MPI_Isend(&rank, 1, MPI_INT, (rank + 1 + message % (size - 1)) % size, 0, WORLD, &sends[message]);
        for (int message = 0; message < burst; message++)
            note(receive_any());
        MPI_Waitall(burst, sends, MPI_STATUSES_IGNORE);
    }
    printf("%d %lx\n", rank, history);
}

static void complete_in_some_way(int way, int count, MPI_Request* requests) {
    int places[8];
    for (int left = count, done = 0, flag = 0; left > 0; left -= done) {
        if (way == 0)
            done = MPI_Waitany(count, requests, places, IGNORE) == MPI_SUCCESS;
        if (way == 1)
            MPI_Testany(count, requests, places, &done, IGNORE);
        if (way == 2)
            MPI_Waitsome(count, requests, &done, places, MPI_STATUSES_IGNORE);
        if (way == 3)
            MPI_Testsome(count, requests, &done, places, MPI_STATUSES_IGNORE);
        if (way == 4)
            MPI_Test(&requests[places[0] = left - 1], &done, IGNORE);
        if (way == 5)
            MPI_Testall(count, requests, &flag, MPI_STATUSES_IGNORE);
        note(done);
        for (int place = 0; place < done; place++)
            note(places[place]);
        left = flag ? 0 : left;
    }
}

static void probe_in_some_way(int way) {
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    for (int found = 0; !found; note(found)) {
        if (way == 0)
            found = MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, &status) == MPI_SUCCESS;
        if (way == 1)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, &status);
        if (way == 2)
            MPI_Improbe(MPI_ANY_SOURCE, 0, WORLD, &found, &message, &status);
    }
    int sender = 0;
    if (way == 2)
        MPI_Mrecv(&sender, 1, MPI_INT, &message, IGNORE);
    else
        MPI_Recv(&sender, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD, IGNORE);
    note(sender);
}

static int was_cancelled(MPI_Request* request) {
    MPI_Status status;
    int cancelled = 0;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    note(cancelled);
    return cancelled;
}

static void cancel_in_time_or_not(void) {
    MPI_Request request;
    int sender = 0;
    int is_withdrawn = 0;
    if (rank == 1) {
        MPI_Issend(&rank, 1, MPI_INT, 0, 1, WORLD, &request);
        is_withdrawn = was_cancelled(&request);
    }
    int is_missed = 0;
    if (rank == 0) {
        MPI_Irecv(&sender, 1, MPI_INT, 1, 1, WORLD, &request);
        MPI_Iprobe(1, 2, WORLD, &is_missed, IGNORE);
        is_missed = was_cancelled(&request);
    }
    MPI_Bcast(&is_withdrawn, 1, MPI_INT, 1, WORLD);
    CHECK(rank != 0 || is_missed == is_withdrawn);
    MPI_Barrier(WORLD);
}

/// Even the number of fruitless polls is in the output.
static void every_choice(void) {
    int senders[8];
    MPI_Request requests[8];
    for (int round = 0; round < 27; round++) {
        const int way = round % 9;
        for (int other = 0; other < size - 1 && rank == 0 && way < 6; other++)
            MPI_Irecv(&senders[other], 1, MPI_INT, round < 9 ? other + 1 : MPI_ANY_SOURCE, 0, WORLD, &requests[other]);
        if (rank > 0)
            send_rank(0);
        else if (way < 6)
            complete_in_some_way(way, size - 1, requests);
        for (int other = 0; other < size - 1 && rank == 0; other++)
            way < 6 ? note(senders[other]) : probe_in_some_way(way - 6);
        MPI_Barrier(WORLD);
        cancel_in_time_or_not();
    }
    printf("%d %lx\n", rank, history);
}

static void gather_and_print(void) {
    if (rank > 0)
        send_rank(0);
    for (int other = 1; other < size && rank == 0; other++)
        note(receive_any());
    if (rank == 0 && printf("%lx\n", history) > 0)
        fflush(stdout);
    MPI_Barrier(WORLD);
}

static void killed(void) {
    gather_and_print();
    if (rank == 0)
        raise(SIGKILL);
    receive_any();
}

static void endless(void) {
    gather_and_print();
    pause();
}

static void many_polls(void) {
    int found = 0;
    for (int poll = 0; poll < 1000000; poll++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, IGNORE); // poll
}

/// Rank 2 is mostly later than rank 1, and the program counts on that. It prints a time as well.
static void late_sender(void) {
    if (rank == 2)
        usleep(5000);
    if (rank == 1)
        send_rank(0);
    if (rank == 2)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD); // late_send
    if (rank > 0)
        return;
    const int first = receive_any();
    const int second = receive_any();
    printf("at %.9f\n%d\n", MPI_Wtime(), EITHER(10 * first + second, first + second));
}

/// Rounds of the nonblocking consensus. With one tag for all, a probe can see a message of the next.
static void sparse_exchanges(void) {
    for (int round = 0; round < 4; round++) {
        const int tag = EITHER(0, round % 2);
        MPI_Request sends[2];
        MPI_Request barrier = MPI_REQUEST_NULL;
        for (int next = 0; next < 2; next++)
            MPI_Issend(&round, 1, MPI_INT, (rank + 1 + next) % size, tag, WORLD, &sends[next]); // nbx_send
        int received = 0;
        for (int is_over = 0, found = 0, is_sent = 0; !is_over;) {
            MPI_Status status;
            MPI_Iprobe(MPI_ANY_SOURCE, tag, WORLD, &found, &status); // nbx_probe
            if (found && ++received)
                MPI_Recv(&found, 1, MPI_INT, status.MPI_SOURCE, tag, WORLD, IGNORE);
            if (is_sent)
                MPI_Test(&barrier, &is_over, IGNORE);
            else if (MPI_Testall(2, sends, &is_sent, MPI_STATUSES_IGNORE) == MPI_SUCCESS && is_sent)
                MPI_Ibarrier(WORLD, &barrier);
        }
        printf("%d messages in round %d\n", received, round);
    }
}

static void first_done(void) {
    int senders[2];
    int index = 0;
    MPI_Request requests[2];
    if (rank > 0)
        return send_rank(0);
    for (int other = 0; other < 2; other++)
        MPI_Irecv(&senders[other], 1, MPI_INT, other + 1, 0, WORLD, &requests[other]);
    MPI_Waitany(2, requests, &index, IGNORE); // waitany
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    printf("%d\n", EITHER(index, senders[0]));
}

static void head_to_head(void) {
    int other = 0;
    if (EITHER(1, rank == 0))
        send_rank(1 - rank);
    MPI_Recv(&other, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
    if (EITHER(0, rank == 1))
        send_rank(0);
}

/// It hangs if a broadcast's root waits for the others.
static void root_runs_ahead(void) {
    int number = 0;
    if (rank == 1 && EITHER(1, 0))
        MPI_Recv(&number, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Bcast(&number, 1, MPI_INT, 0, WORLD);
    if (rank == 0 && EITHER(1, 0))
        send_rank(1);
}

const struct Scenario scenarios[] = {
    SCENARIO(many_wildcards), SCENARIO(every_choice), SCENARIO(gather_and_print), SCENARIO(killed),
    SCENARIO(endless),        SCENARIO(many_polls),   SCENARIO(late_sender),      SCENARIO(sparse_exchanges),
    SCENARIO(first_done),     SCENARIO(head_to_head), SCENARIO(root_runs_ahead),  {NULL, NULL},
};
