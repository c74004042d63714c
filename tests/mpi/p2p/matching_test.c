// ranks: 1 2 4
// env: TUTTI_UNEXPECTED_LIMIT=2K
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
#include "harness.h"

// Rank 0 receives, and compares what it gets with a model: one list of messages, or of receives, searched in order.
enum { MESSAGES = 300, TAGS = 40, ROUNDS = 12 };

typedef struct {
    int source;
    int tag;
    int taken;
} Entry;

static Entry sent[MESSAGES];
static int numbers[MESSAGES];
static MPI_Request sends[MESSAGES];

static int matches(Entry receive, Entry message) {
    return (receive.source == MPI_ANY_SOURCE || receive.source == message.source) &&
           (receive.tag == MPI_ANY_TAG || receive.tag == message.tag);
}

static Entry random_entry(void) {
    Entry entry = {0};
    entry.source = random_below(world_size);
    entry.tag = random_below(TAGS);
    return entry;
}

static Entry with_wildcards(Entry entry) {
    entry.source = random_below(4) ? entry.source : MPI_ANY_SOURCE;
    entry.tag = random_below(8) ? entry.tag : MPI_ANY_TAG;
    entry.taken = 0;
    return entry;
}

/// Each message carries its number.
static void send_at_random(void) {
    for (int i = 0; i < MESSAGES; i++) {
        sent[i] = random_entry();
        numbers[i] = i;
        sends[i] = MPI_REQUEST_NULL;
        if (world_rank == sent[i].source)
            MPI_Isend(numbers + i, 1, MPI_INT, 0, sent[i].tag, MPI_COMM_WORLD, sends + i);
    }
}

static int oldest_match(Entry receive) {
    int found = 0;
    while (sent[found].taken || !matches(receive, sent[found]))
        found++;
    return found;
}

TEST(a_receive_takes_the_oldest_matching_message_of_its_sender) {
    for (int round = 0; round < ROUNDS; round++) {
        send_at_random();
        for (int left = MESSAGES; left > 0; left--) {
            int aim = random_below(MESSAGES);
            const Entry wildcards = with_wildcards((Entry){0});
            if (world_rank != 0)
                continue;
            while (sent[aim].taken)
                aim = (aim + 1) % MESSAGES;
            Entry receive = {wildcards.source ? MPI_ANY_SOURCE : sent[aim].source,
                             wildcards.tag ? MPI_ANY_TAG : sent[aim].tag, 0};
            int got = -1;
            MPI_Status status;
            MPI_Recv(&got, 1, MPI_INT, receive.source, receive.tag, MPI_COMM_WORLD, &status);
            CHECK(matches(receive, sent[got]));
            receive.source = status.MPI_SOURCE;
            CHECK_EQ(got, oldest_match(receive));
            CHECK_EQ(status.MPI_TAG, sent[got].tag);
            sent[got].taken = 1;
        }
        MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

TEST(a_message_takes_the_oldest_matching_receive) {
    Entry posted[MESSAGES];
    MPI_Request receives[MESSAGES];
    int got[MESSAGES];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < MESSAGES; i++) {
            posted[i] = with_wildcards(random_entry());
            got[i] = -1;
            if (world_rank == 0)
                MPI_Irecv(got + i, 1, MPI_INT, posted[i].source, posted[i].tag, MPI_COMM_WORLD, receives + i);
        }
        for (int number = 0; number < MESSAGES; number++) {
            const Entry message = random_entry();
            int oldest = 0;
            while (oldest < MESSAGES && (posted[oldest].taken || !matches(posted[oldest], message)))
                oldest++;
            if (oldest == MESSAGES)
                continue;
            posted[oldest].taken = 1;
            MPI_Barrier(MPI_COMM_WORLD);
            if (world_rank == message.source)
                MPI_Send(&number, 1, MPI_INT, 0, message.tag, MPI_COMM_WORLD);
            if (world_rank == 0) {
                MPI_Wait(receives + oldest, MPI_STATUS_IGNORE);
                CHECK_EQ(got[oldest], number);
            }
        }
        for (int i = 0; world_rank == 0 && i < MESSAGES; i++) {
            if (posted[i].taken)
                continue;
            MPI_Cancel(receives + i);
            MPI_Wait(receives + i, MPI_STATUS_IGNORE);
            CHECK_EQ(got[i], -1);
        }
    }
}

TEST(many_senders_keep_their_order_through_a_full_queue) {
    enum { FLOOD = 5000 };
    if (world_rank != 0) {
        for (int i = 0; i < FLOOD; i++)
            MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        return;
    }
    int next[64] = {0};
    for (int i = 0; i < FLOOD * (world_size - 1); i++) {
        int got = -1;
        MPI_Status status;
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        CHECK_EQ(got, next[status.MPI_SOURCE]);
        next[status.MPI_SOURCE]++;
    }
}

// A message to oneself may go straight into its receive, but not past those that are still on their way.
TEST(messages_to_oneself_keep_their_order) {
    enum { most = 1 << 15 };
    static int first[most];
    static int arrived[2][most];
    for (int count = 1; count <= most; count *= 8) {
        for (int round = 1; round <= 50; ++round) {
            const int second = -round;
            MPI_Request requests[3];
            MPI_Status statuses[3];
            int received = 0;
            first[count - 1] = round;
            MPI_Isend(first, count, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[2]);
            for (int index = 0; index < 2; ++index)
                MPI_Irecv(arrived[index], most, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &requests[index]);
            MPI_Send(&second, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
            MPI_Waitall(3, requests, statuses);
            MPI_Get_count(&statuses[0], MPI_INT, &received);
            CHECK(received == count && arrived[0][count - 1] == round && arrived[1][0] == second);
        }
    }
}
