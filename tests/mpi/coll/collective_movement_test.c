// ranks: 1 2 3 8 11 6
// env: TUTTI_BOARD_LIMIT=0 TUTTI_COLL_FLAT_RANKS=1 TUTTI_COLL_LONG_MESSAGE=200 TUTTI_COLL_SEGMENT=1000
// env: TUTTI_BOARD_AFTER_CALLS=0 TUTTI_BOARD_SEAT_BYTES=1K TUTTI_BOARD_ONE_STEP=100 TUTTI_COLL_LONG_MESSAGE=200
// env: TUTTI_BOARD_AFTER_CALLS=0 TUTTI_BOARD_FLAT_RANKS=1 TUTTI_EAGER_LIMIT=0
// env: TUTTI_BOARD_LIMIT=0 TUTTI_UNEXPECTED_LIMIT=0 TUTTI_COLL_LONG_MESSAGE=200
#include "collective_forms.h"

// Each rank draws a layout of its own for every buffer, so the types differ while their signatures match.

enum { ROUNDS = 40, EVERYONE = 99 };

static int value_of(int from, int to, int index) {
    return (index * 100 + to) * MOST_RANKS + from;
}

static void fill(Array* array, int first, int count, int from, int to) {
    for (int index = 0; index < count; ++index)
        *element(array, first + index) = value_of(from, to, index);
}

static void expect(Array* array, int first, int count, int from, int to) {
    for (int index = 0; index < count; ++index)
        take(element(array, first + index), value_of(from, to, index));
}

static Array draw_array(int count) {
    return make_array(random_below(2) ? 0 : random_below(3) + world_rank, 1, count);
}

/// One block for each peer. Varied blocks lie in reverse order, with gaps, and some are empty.
typedef struct {
    Array array;
    int counts[MOST_RANKS], places[MOST_RANKS];
} Blocks;

static int count_between(int count, int is_varied, int one, int other) {
    return is_varied ? count * ((one + other + count) % 3) / 2 : count;
}

static Blocks draw_blocks(int peers, int count, int is_varied, int own) {
    Blocks blocks = {draw_array(peers * (count + is_varied))};
    for (int peer = 0; peer < peers; ++peer) {
        blocks.counts[peer] = count_between(count, is_varied, peer, own);
        blocks.places[peer] = is_varied ? (peers - 1 - peer) * (count + 1) : peer * count;
    }
    return blocks;
}

static int draw_in_place(Party party) {
    return random_below(3) == 0 && !party.is_inter;
}

static void check_broadcast(Party party) {
    const Root root = draw_root(party);
    const int count = draw_count(1 << 17);
    Array data = draw_array(count);
    if (root.is_here)
        fill(&data, 0, count, root.rank, EVERYONE);
    ANY_FORM(Bcast, Ibcast, data.base, count, data.type, root.argument, party.comm);
    if (root.is_here || root.is_member)
        expect(&data, 0, count, root.rank, EVERYONE);
    free_checked(&data);
}

TEST(broadcast_delivers_the_roots_data) {
    ROUNDS_ON_BOTH_KINDS(party, 2 * ROUNDS, check_broadcast(party));
}

/// Gathers, then scatters the same blocks back. What does not count at a rank is invalid there.
static void check_gather_and_scatter(Party party, int is_varied) {
    const Root root = draw_root(party);
    const int count = draw_count(1 << 14);
    const int in_place = draw_in_place(party) && root.is_here;
    const int own_count = count_between(count, is_varied, party.rank, 0);
    Array own = draw_array(own_count);
    Blocks all = draw_blocks(party.peers, count, is_varied, 0);
    const int has_own = root.is_member && !in_place;
    void* const own_base = in_place ? MPI_IN_PLACE : has_own ? own.base : NULL;
    void* const all_base = root.is_here ? all.array.base : NULL;
    MPI_Datatype own_type = has_own ? own.type : MPI_DATATYPE_NULL;
    MPI_Datatype all_type = root.is_here ? all.array.type : MPI_DATATYPE_NULL;
    const int* const counts = root.is_here ? all.counts : NULL;

    if (root.is_member)
        fill(in_place ? &all.array : &own, in_place ? all.places[party.rank] : 0, own_count, party.rank, 0);
    if (is_varied)
        ANY_FORM(Gatherv, Igatherv, own_base, own_count, own_type, all_base, counts, all.places, all_type,
                 root.argument, party.comm);
    else
        ANY_FORM(Gather, Igather, own_base, count, own_type, all_base, count, all_type, root.argument, party.comm);
    if (has_own)
        expect(&own, 0, own_count, party.rank, 0);
    if (is_varied)
        ANY_FORM(Scatterv, Iscatterv, all_base, counts, all.places, all_type, own_base, own_count, own_type,
                 root.argument, party.comm);
    else
        ANY_FORM(Scatter, Iscatter, all_base, count, all_type, own_base, count, own_type, root.argument, party.comm);
    for (int peer = 0; peer < party.peers && root.is_here; ++peer)
        expect(&all.array, all.places[peer], all.counts[peer], peer, 0);
    if (has_own)
        expect(&own, 0, own_count, party.rank, 0);
    free_checked(&own);
    free_checked(&all.array);
}

TEST(gather_and_scatter_put_each_block_in_its_place) {
    ROUNDS_ON_BOTH_KINDS(party, ROUNDS, check_gather_and_scatter(party, round % 2));
}

static void check_allgather(Party party, int is_varied) {
    const int count = draw_count(world_size > 2 ? 1 << 12 : 1 << 16);
    const int in_place = draw_in_place(party);
    const int own_count = count_between(count, is_varied, party.rank, 0);
    Array own = draw_array(own_count);
    Blocks all = draw_blocks(party.peers, count, is_varied, 0);
    fill(in_place ? &all.array : &own, in_place ? all.places[party.rank] : 0, own_count, party.rank, EVERYONE);
    const void* const sent = in_place ? MPI_IN_PLACE : own.base;
    if (is_varied)
        ANY_FORM(Allgatherv, Iallgatherv, sent, own_count, own.type, all.array.base, all.counts, all.places,
                 all.array.type, party.comm);
    else
        ANY_FORM(Allgather, Iallgather, sent, count, own.type, all.array.base, count, all.array.type, party.comm);
    for (int peer = 0; peer < party.peers; ++peer)
        expect(&all.array, all.places[peer], all.counts[peer], peer, EVERYONE);
    free_array(&own);
    free_checked(&all.array);
}

TEST(allgather_gives_everyone_every_block) {
    ROUNDS_ON_BOTH_KINDS(party, 3 * ROUNDS, check_allgather(party, round % 4 == 0));
}

static void describe_in_bytes(const Blocks* blocks, int peers, int* places, MPI_Datatype* types) {
    for (int peer = 0; peer < peers; ++peer) {
        places[peer] = blocks->places[peer] * blocks->array.step * (int)sizeof(int);
        types[peer] = blocks->array.type;
    }
}

static void check_alltoall(Party party, char suffix) {
    const int count = draw_count(world_size > 2 ? 1 << 12 : 1 << 16);
    const int in_place = draw_in_place(party);
    Blocks out = draw_blocks(party.peers, count, suffix != ' ', party.rank);
    Blocks in = draw_blocks(party.peers, count, suffix != ' ', party.rank);
    for (int peer = 0; peer < party.peers; ++peer)
        fill(in_place ? &in.array : &out.array, out.places[peer], out.counts[peer], party.rank, peer);
    const void* const sent = in_place ? MPI_IN_PLACE : out.array.base;
    int out_places[MOST_RANKS], in_places[MOST_RANKS];
    MPI_Datatype out_types[MOST_RANKS], in_types[MOST_RANKS];
    describe_in_bytes(&out, party.peers, out_places, out_types);
    describe_in_bytes(&in, party.peers, in_places, in_types);
    if (suffix == 'w')
        ANY_FORM(Alltoallw, Ialltoallw, sent, out.counts, out_places, out_types, in.array.base, in.counts, in_places,
                 in_types, party.comm);
    else if (suffix == 'v')
        ANY_FORM(Alltoallv, Ialltoallv, sent, out.counts, out.places, out.array.type, in.array.base, in.counts,
                 in.places, in.array.type, party.comm);
    else
        ANY_FORM(Alltoall, Ialltoall, sent, count, out.array.type, in.array.base, count, in.array.type, party.comm);
    for (int peer = 0; peer < party.peers; ++peer)
        expect(&in.array, in.places[peer], in.counts[peer], peer, party.rank);
    free_array(&out.array);
    free_checked(&in.array);
}

TEST(alltoall_transposes_the_blocks) {
    ROUNDS_ON_BOTH_KINDS(party, 3 * ROUNDS, check_alltoall(party, "   v   w"[round % 8]));
}

static void check_barrier_holds(Party party) {
    // The first and the last rank are in different groups of an intercommunicator.
    const int last = world_size - 1;
    MPI_Request barrier = MPI_REQUEST_NULL;
    int is_done = 0;
    if (world_rank == last && last > 0)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(party.comm, &barrier);
    if (world_rank == 0 && last > 0) {
        for (int turn = 0; turn < 20; ++turn)
            MPI_Test(&barrier, &is_done, MPI_STATUS_IGNORE);
        CHECK(!is_done);
        MPI_Send(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
    }
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    ANY_FORM(Barrier, Ibarrier, party.comm);
}

TEST(barrier_holds_until_the_last_rank_enters) {
    ROUNDS_ON_BOTH_KINDS(party, 4, check_barrier_holds(party));
}

/// The block for edge i carries i, so each receiver knows which of its sender's edges it must have come by.
static void check_neighbors(MPI_Comm comm, int degree, const int* sources, const int* senders_edges) {
    for (int round = 0; round < 15; ++round) {
        const int count = draw_count(1 << 14);
        const int kind = round % 5;
        Blocks out = draw_blocks(degree, count, 0, 0);
        Blocks in = draw_blocks(degree, count, 0, 0);
        MPI_Aint out_places[MOST_RANKS], in_places[MOST_RANKS];
        MPI_Datatype out_types[MOST_RANKS], in_types[MOST_RANKS];
        for (int edge = 0; edge < degree; ++edge) {
            fill(&out.array, out.places[edge], count, world_rank, edge);
            out_places[edge] = out.places[edge] * out.array.step * (MPI_Aint)sizeof(int);
            in_places[edge] = in.places[edge] * in.array.step * (MPI_Aint)sizeof(int);
            out_types[edge] = out.array.type;
            in_types[edge] = in.array.type;
        }
        const Array sent = out.array, got = in.array;
        if (kind == 0)
            ANY_FORM(Neighbor_allgather, Ineighbor_allgather, sent.base, count, sent.type, got.base, count, got.type,
                     comm);
        else if (kind == 1)
            ANY_FORM(Neighbor_allgatherv, Ineighbor_allgatherv, sent.base, count, sent.type, got.base, in.counts,
                     in.places, got.type, comm);
        else if (kind == 2)
            ANY_FORM(Neighbor_alltoall, Ineighbor_alltoall, sent.base, count, sent.type, got.base, count, got.type,
                     comm);
        else if (kind == 3)
            ANY_FORM(Neighbor_alltoallv, Ineighbor_alltoallv, sent.base, out.counts, out.places, sent.type, got.base,
                     in.counts, in.places, got.type, comm);
        else
            ANY_FORM(Neighbor_alltoallw, Ineighbor_alltoallw, sent.base, out.counts, out_places, out_types, got.base,
                     in.counts, in_places, in_types, comm);
        for (int edge = 0; edge < degree; ++edge)
            if (sources[edge] != MPI_PROC_NULL)
                expect(&in.array, in.places[edge], count, sources[edge], kind < 2 ? 0 : senders_edges[edge]);
        free_array(&out.array);
        free_checked(&in.array);
    }
    MPI_Comm_free(&comm);
}

TEST(grid_neighbors_swap_directions_even_when_they_are_one_process) {
    const int narrow = world_size % 2 ? 1 : 2;
    int sources[6];
    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){narrow, world_size / narrow, 1}, (int[]){1, 0, 1}, 0, &grid);
    for (int dimension = 0; dimension < 3; ++dimension)
        MPI_Cart_shift(grid, dimension, 1, &sources[2 * dimension], &sources[2 * dimension + 1]);
    check_neighbors(grid, 6, sources, (int[]){1, 0, 3, 2, 5, 4});
}

TEST(repeated_edges_match_in_their_order) {
    const int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
    const int sources[] = {previous, world_rank, previous}, weights[] = {1, 1, 1};
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 3, sources, weights, 3, (int[]){next, world_rank, next}, weights,
                                   MPI_INFO_NULL, 0, &graph);
    check_neighbors(graph, 3, sources, (int[]){0, 1, 2});
}
