// ranks: 1 3
// shuffle: 1, since it relies on buffering
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// abis: standard
// Programs that rely on more buffering than a flood gets still finish, with their messages in order.
#include "harness.h"

enum { ints = 1000, messages = 40000 };

static int message[ints];

static int next_rank(void) {
    return (world_rank + 1) % world_size;
}

/// Some are empty.
static int length_of(int number) {
    return number % 7 == 0 ? 0 : ints - number % 100;
}

static void receive_all(void) {
    for (int number = 0; number < messages; ++number) {
        MPI_Status status;
        int length = 0;
        MPI_Recv(message, ints, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_INT, &length);
        CHECK(status.MPI_TAG == number && length == length_of(number));
        CHECK(length == 0 || message[length - 1] == length);
    }
}

static void fill(int* values) {
    for (int at = 0; at < ints; ++at)
        values[at] = at + 1;
}

TEST(blocking_sends_before_any_receive) {
    fill(message);
    for (int number = 0; number < messages; ++number)
        MPI_Send(message, length_of(number), MPI_INT, next_rank(), number, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    receive_all();
}

TEST(nonblocking_sends_that_are_completed_before_any_receive) {
    static MPI_Request sends[messages];
    fill(message);
    for (int number = 0; number < messages; ++number)
        MPI_Isend(message, length_of(number), MPI_INT, next_rank(), number, MPI_COMM_WORLD, &sends[number]);
    MPI_Waitall(messages, sends, MPI_STATUSES_IGNORE);
    receive_all();
}
