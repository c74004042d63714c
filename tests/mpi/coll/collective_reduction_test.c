// ranks: 1 2 3 8 11 6
// env: TUTTI_BOARD_LIMIT=0 TUTTI_COLL_FLAT_RANKS=1 TUTTI_COLL_LONG_MESSAGE=200 TUTTI_COLL_SEGMENT=1000
// env: TUTTI_BOARD_AFTER_CALLS=0 TUTTI_BOARD_SEAT_BYTES=1K TUTTI_BOARD_ONE_STEP=100 TUTTI_COLL_LONG_MESSAGE=200
// env: TUTTI_BOARD_AFTER_CALLS=0 TUTTI_BOARD_FLAT_RANKS=1 TUTTI_EAGER_LIMIT=0
// env: TUTTI_BOARD_LIMIT=0 TUTTI_UNEXPECTED_LIMIT=0 TUTTI_COLL_LONG_MESSAGE=200
// env: TUTTI_TRANSPORTS=ofi FI_PROVIDER=shm
#include "collective_forms.h"

#include <string.h>

// The operands are maps x -> ax + b, and the operation composes them, which does not commute.

enum { ROUNDS = 40 };

typedef struct {
    unsigned factor, term;
} Map;

static Map composed(Map left, Map right) {
    return (Map){left.factor * right.factor, left.term * right.factor + right.term};
}

static void compose(void* in, void* in_out, int* count, MPI_Datatype* type) {
    MPI_Aint start, extent;
    MPI_Type_get_extent(*type, &start, &extent);
    for (int index = 0; index < *count; ++index) {
        Map* right = (Map*)((char*)in_out + start + index * extent);
        *right = composed(*(Map*)((char*)in + start + index * extent), *right);
    }
}

static Map operand_of(int side, int rank, int index) {
    return (Map){2 * (rank + index) + 3, 7 * index + 100 * side + rank * rank};
}

/// One call's buffers and operation: the composition, or else MPI_SUM over the maps' ints.
typedef struct {
    Party party;
    MPI_Op op;
    Array sent, received;
    const void* send;
} Case;

static Case draw_case(Party party, int sent_count, int received_count, int may_be_in_place) {
    const int layout = random_below(2) ? 0 : random_below(3);
    const int in_place = random_below(3) == 0 && may_be_in_place && !party.is_inter;
    Case drawn = {party, MPI_SUM, make_array(layout, 2, sent_count),
                  make_array(layout, 2, in_place ? sent_count : received_count)};
    if (random_below(3))
        MPI_Op_create(compose, 0, &drawn.op);
    for (int index = 0; index < sent_count; ++index)
        *(Map*)element(in_place ? &drawn.received : &drawn.sent, index) = operand_of(party.side, party.rank, index);
    drawn.send = in_place ? MPI_IN_PLACE : drawn.sent.base;
    return drawn;
}

/// Checks `count` results, from the vector's element `first`, against a serial loop over `ranks` operands.
static void expect_and_free(Case* done, int first, int count, int ranks) {
    const int side = done->party.side ^ done->party.is_inter;
    for (int index = 0; index < count; ++index) {
        Map wanted = operand_of(side, 0, first + index);
        for (int rank = 1; rank < ranks; ++rank) {
            const Map next = operand_of(side, rank, first + index);
            wanted = done->op == MPI_SUM ? (Map){wanted.factor + next.factor, wanted.term + next.term}
                                         : composed(wanted, next);
        }
        take(element(&done->received, index), (int)wanted.factor);
        take(element(&done->received, index) + 1, (int)wanted.term);
    }
    for (int index = count; index < done->received.count && done->send == MPI_IN_PLACE; ++index)
        element(&done->received, index)[0] = element(&done->received, index)[1] = UNTOUCHED;
    free_checked(&done->received);
    free_array(&done->sent);
    if (done->op != MPI_SUM)
        MPI_Op_free(&done->op);
}

static void check_allreduce(Party party) {
    const int count = draw_count(1 << 16);
    Case c = draw_case(party, count, count, 1);
    ANY_FORM(Allreduce, Iallreduce, c.send, c.received.base, count, c.sent.type, c.op, party.comm);
    expect_and_free(&c, 0, count, party.peers);
}

TEST(allreduce_equals_a_serial_loop) {
    ROUNDS_ON_BOTH_KINDS(party, 2 * ROUNDS, check_allreduce(party));
}

static void check_reduce(Party party) {
    const Root root = draw_root(party);
    const int count = draw_count(1 << 16);
    Case c = draw_case(party, count, count, root.is_here);
    ANY_FORM(Reduce, Ireduce, root.is_member ? c.send : NULL, root.is_here ? c.received.base : NULL, count, c.sent.type,
             c.op, root.argument, party.comm);
    expect_and_free(&c, 0, root.is_here ? count : 0, party.peers);
}

TEST(reduce_equals_a_serial_loop_at_any_root) {
    ROUNDS_ON_BOTH_KINDS(party, 2 * ROUNDS, check_reduce(party));
}

static void check_reduce_scatter(Party party, int is_varied) {
    // Both groups of an intercommunicator divide a vector of one length.
    const int block = draw_count(1 << 11) * (party.is_inter ? party.peers : 1);
    int counts[MOST_RANKS], first = 0;
    for (int rank = 0; rank < party.size; ++rank)
        counts[rank] = block;
    for (int rank = 1; rank < party.size && is_varied; rank += 3)
        counts[rank] += counts[rank - 1], counts[rank - 1] = 0;
    for (int rank = 0; rank < party.rank; ++rank)
        first += counts[rank];
    Case c = draw_case(party, block * party.size, counts[party.rank], 1);
    if (is_varied)
        ANY_FORM(Reduce_scatter, Ireduce_scatter, c.send, c.received.base, counts, c.sent.type, c.op, party.comm);
    else
        ANY_FORM(Reduce_scatter_block, Ireduce_scatter_block, c.send, c.received.base, block, c.sent.type, c.op,
                 party.comm);
    expect_and_free(&c, first, counts[party.rank], party.peers);
}

TEST(reduce_scatter_gives_each_rank_its_part) {
    ROUNDS_ON_BOTH_KINDS(party, ROUNDS, check_reduce_scatter(party, round % 2));
}

TEST(scans_cover_the_ranks_below) {
    Party party = make_party(0);
    for (int round = 0; round < ROUNDS; ++round) {
        const int count = draw_count(1 << 14);
        const int ranks = party.rank + round % 2;
        Case c = draw_case(party, count, count, 1);
        if (round % 2)
            ANY_FORM(Scan, Iscan, c.send, c.received.base, count, c.sent.type, c.op, party.comm);
        else
            ANY_FORM(Exscan, Iexscan, c.send, c.received.base, count, c.sent.type, c.op, party.comm);
        expect_and_free(&c, 0, ranks > 0 ? count : 0, ranks);
    }
    MPI_Comm_free(&party.comm);
}

TEST(sums_have_the_same_bits_whatever_the_rank_count_form_and_call) {
    enum { LONGEST = 1 << 15 };
    static double terms[LONGEST + 1], first_sums[LONGEST + 1], sums[LONGEST + 1];
    Party party = make_party(0);
    for (int index = 0; index <= LONGEST; ++index)
        terms[index] = (double)(1 << (index + 7 * world_rank) % 30) / (3 + index + world_rank);
    MPI_Reduce(terms, first_sums, LONGEST + 1, MPI_DOUBLE, MPI_SUM, world_size - 1, party.comm);
    MPI_Bcast(first_sums, LONGEST + 1, MPI_DOUBLE, world_size - 1, party.comm);
    for (int round = 0; round < 3 * ROUNDS; ++round) {
        const int count = draw_count(LONGEST);
        ANY_FORM(Allreduce, Iallreduce, terms, sums, count, MPI_DOUBLE, MPI_SUM, party.comm);
        CHECK(memcmp(sums, first_sums, count * sizeof(double)) == 0);
    }
    MPI_Comm_free(&party.comm);
}

TEST(maxloc_finds_the_lowest_rank_that_holds_the_maximum) {
    for (int count = 1; count <= ROUNDS; ++count) {
        struct {
            double value;
            int rank;
        } pairs[ROUNDS];
        for (int index = 0; index < count; ++index)
            pairs[index].value = world_rank >= index % world_size, pairs[index].rank = world_rank;
        MPI_Allreduce(MPI_IN_PLACE, pairs, count, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
        for (int index = 0; index < count; ++index)
            CHECK(pairs[index].value == 1 && pairs[index].rank == index % world_size);
    }
}

TEST(outstanding_calls_keep_their_own_data_and_freed_handles) {
    enum { CALLS = 20 };
    Party party = make_party(0);
    MPI_Request requests[CALLS];
    Case cases[CALLS];
    for (int call = 0; call < CALLS; ++call) {
        const int count = draw_count(1 << 14);
        MPI_Datatype type;
        cases[call] = draw_case(party, count, count, 1);
        MPI_Type_dup(cases[call].sent.type, &type);
        MPI_Iallreduce(cases[call].send, cases[call].received.base, count, type, cases[call].op, party.comm,
                       &requests[call]);
        MPI_Type_free(&type);
        check_allreduce(party);
    }
    MPI_Comm_free(&party.comm);
    for (int turn = 0; turn < CALLS; ++turn) {
        const int call = world_rank % 2 ? turn : CALLS - 1 - turn;
        MPI_Wait(&requests[call], MPI_STATUS_IGNORE);
        expect_and_free(&cases[call], 0, cases[call].sent.count, world_size);
    }
}

#if HAS_PERSISTENT
TEST(persistent_calls_restart_in_any_order) {
    int term = 0, sum = 0, most = 0;
    MPI_Request requests[2];
    MPI_Allreduce_init(&term, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Allreduce_init(&term, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 10; ++round) {
        term = round * world_rank;
        MPI_Start(&requests[world_rank % 2]);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Start(&requests[1 - world_rank % 2]);
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
        CHECK_EQ(sum, round * world_size * (world_size - 1) / 2);
        CHECK_EQ(most, round * (world_size - 1));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}
#endif
