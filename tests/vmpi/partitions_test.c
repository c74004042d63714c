// ranks: 6
// abis: standard
// env: TUTTI_TRANSPORTS=tcp
#include "harness.h"

#include <VMPI.h>
#include <string.h>

#define OK(call) CHECK_EQ(call, VMPI_SUCCESS)
#define REFUSED(call) CHECK_EQ(call, VMPI_ERROR)

/// Each rank's partition is named by its letter. Gives the partition's id.
static int divide(const char* letters) {
    OK(VMPI_Set_partition_name((char[]){letters[world_rank], 0}));
    OK(VMPI_Init(NULL, NULL));
    return VMPI_Get_partition_id();
}

/// `wanted` has each rank's map, as digits.
static void check_map(const VMPI_Map* map, const char* const wanted[]) {
    CHECK_EQ(map->count, strlen(wanted[world_rank]));
    for (int i = 0; i < map->count; ++i)
        CHECK_EQ(map->ranks[i], wanted[world_rank][i] - '0');
}

TEST(nothing_answers_outside_init_and_release) {
    for (int round = 0; round < 2; ++round) {
        CHECK(!VMPI_Enabled() && !VMPI_Get_desc() && !VMPI_Get_desc_by_id(0) && !VMPI_Get_desc_by_name("a"));
        CHECK(VMPI_Get_partition_comm() == MPI_COMM_NULL && VMPI_Get_vmpi_comm() == MPI_COMM_NULL);
        REFUSED(VMPI_Get_partition_count());
        REFUSED(VMPI_Get_partition_id());
        REFUSED(VMPI_get_new_tag());
        REFUSED(VMPI_Display_descs());
        REFUSED(VMPI_Release());
        REFUSED(VMPI_Map_partitions(0, VMPI_MAP_FIXED, &(VMPI_Map){0}));
        divide("aaaaaa");
        REFUSED(VMPI_Init(NULL, NULL));
        CHECK(VMPI_Enabled());
        OK(VMPI_Release());
    }
    REFUSED(VMPI_Set_partition_name(NULL));
    REFUSED(VMPI_Set_trampoline(NULL, "a"));
}

TEST(ids_follow_the_lowest_ranks_of_scattered_partitions) {
    const int id = divide("zyzxyz");
    CHECK_EQ(id, "010210"[world_rank] - '0');
    CHECK_EQ(VMPI_Get_partition_count(), 3);
    for (int each = 0; each < 3; ++each) {
        const VMPI_Partition_desc* desc = VMPI_Get_desc_by_id(each);
        CHECK(desc->id == each && desc->size == 3 - each && desc->root_id == "013"[each] - '0');
        CHECK(desc->name[0] == "zyx"[each] && desc == VMPI_Get_desc_by_name(desc->name));
        CHECK_EQ(desc == VMPI_Get_desc(), each == id);
        CHECK_EQ(desc->partition_comm, each == id ? VMPI_Get_partition_comm() : MPI_COMM_NULL);
    }
    CHECK(!VMPI_Get_desc_by_id(3) && !VMPI_Get_desc_by_id(-1) && !VMPI_Get_desc_by_name("w"));
    int sum, comparison;
    MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, VMPI_Get_partition_comm());
    CHECK_EQ(sum, "753"[id] - '0');
    MPI_Comm_compare(MPI_COMM_WORLD, VMPI_Get_vmpi_comm(), &comparison);
    CHECK_EQ(comparison, MPI_CONGRUENT);
    OK(VMPI_Release());
}

TEST(tags_rise_alike_until_they_run_out) {
    divide("aabbcc");
    for (int tag = 32768; tag <= 65535; ++tag)
        CHECK_EQ(VMPI_get_new_tag(), tag);
    REFUSED(VMPI_get_new_tag());
    OK(VMPI_Release());
}

TEST(maps_grow_sorted_with_duplicates) {
    const int id = divide("abcbab");
    VMPI_Map map = {0};
    if (id != 0)
        OK(VMPI_Map_partitions(3 - id, VMPI_MAP_ROUND_ROBIN, &map));
    for (int round = 0; round < 2 && id != 2; ++round)
        OK(VMPI_Map_partitions(1 - id, round ? VMPI_MAP_SAME_NODE : VMPI_MAP_ROUND_ROBIN, &map));
    check_map(&map, (const char*[]){"1155", "002", "135", "244", "33", "002"});
    OK(VMPI_Map_free(&map));
    CHECK(map.count == 0 && !map.ranks);
    OK(VMPI_Release());
}

TEST(refusals_reach_every_caller_and_leave_the_map) {
    for (int is_even = 0; is_even < 2; ++is_even) {
        const int id = divide(is_even ? "aababb" : "aaabab");
        VMPI_Map map = {0};
        OK(VMPI_Map_partitions(1 - id, is_even ? VMPI_MAP_FIXED : VMPI_MAP_ROUND_ROBIN, &map));
        REFUSED(VMPI_Map_partitions(1 - id, id ? VMPI_MAP_RANDOM : VMPI_MAP_ROUND_ROBIN, &map));
        REFUSED(VMPI_Map_partitions(1 - id, world_rank == 4 ? VMPI_MAP_RANDOM : VMPI_MAP_ROUND_ROBIN, &map));
        REFUSED(VMPI_Map_partitions(1 - id, VMPI_MAP_RANDOM, world_rank == 4 ? NULL : &map));
        REFUSED(VMPI_Map_partitions(1 - id, (VMPI_Map_mode)9, &map));
        REFUSED(VMPI_Map_partitions(2, VMPI_MAP_RANDOM, &map));
        REFUSED(VMPI_Map_partitions(id, VMPI_MAP_RANDOM, &map));
        if (!is_even)
            REFUSED(VMPI_Map_partitions(1 - id, VMPI_MAP_FIXED, &map));
        check_map(&map, is_even ? (const char*[]){"2", "4", "0", "5", "1", "3"}
                                : (const char*[]){"3", "5", "3", "02", "5", "14"});
        OK(VMPI_Map_free(&map));
        OK(VMPI_Release());
    }
}

TEST(streams_carry_each_writers_blocks_in_order_along_a_random_map) {
    enum { blocks = 12, room = 200000 };
    static char data[room];
    const int id = divide("wrwwrw");
    VMPI_Map map = {0};
    OK(VMPI_Map_partitions(1 - id, VMPI_MAP_RANDOM, &map));
    CHECK_EQ(map.count, id + 1);
    // The second stream takes the tag of the first.
    for (int credits = 1; credits <= 3; credits += 2) {
        VMPI_Stream *stream, *twin;
        const VMPI_Stream_mode mode = id ? VMPI_STREAM_READ : VMPI_STREAM_WRITE;
        OK(VMPI_Stream_open(&map, 7, mode, room, credits, &stream));
        REFUSED(VMPI_Stream_open(&map, 7, mode, room, credits, &twin));
        REFUSED(VMPI_Stream_open(&map, 8, mode, room, 0, &twin));
        REFUSED(VMPI_Stream_write(stream, data, room + 1));
        REFUSED(VMPI_Stream_commit(stream, 1));
        for (int n = 0; n < blocks && id == 0; ++n) {
            void* place = data;
            if (n % 2)
                OK(VMPI_Stream_reserve(stream, &place));
            const size_t bytes = n % 3 * room / 2;
            memset(place, n + world_rank, bytes);
            OK(n % 2 ? VMPI_Stream_commit(stream, bytes) : VMPI_Stream_write(stream, data, bytes));
        }
        int seen[6] = {0};
        for (VMPI_Block block; id == 1;) {
            OK(VMPI_Stream_read(stream, &block));
            if (!block.data)
                break;
            const int n = seen[block.source]++;
            CHECK_EQ(block.bytes, n % 3 * room / 2);
            CHECK(memcmp(block.data, memset(data, n + block.source, block.bytes), block.bytes) == 0);
        }
        CHECK(id == 0 || (seen[map.ranks[0]] == blocks && seen[map.ranks[1]] == blocks));
        OK(VMPI_Stream_close(&stream));
        REFUSED(VMPI_Stream_close(&stream));
    }
    OK(VMPI_Map_free(&map));
    OK(VMPI_Release());
}

TEST(a_writer_with_no_credit_drops_and_counts) {
    const int id = divide("wwwrrr");
    VMPI_Map map = {0};
    OK(VMPI_Map_partitions(1 - id, VMPI_MAP_FIXED, &map));
    VMPI_Stream* stream;
    OK(VMPI_Stream_open(&map, 0, id ? VMPI_STREAM_READ : VMPI_STREAM_WRITE_OR_DROP, sizeof(int), 3, &stream));
    long long dropped;
    if (id == 0) {
        for (int n = 0; n < 10; ++n)
            OK(VMPI_Stream_write(stream, &n, sizeof n));
        OK(VMPI_Stream_dropped(stream, &dropped));
        OK(VMPI_Stream_close(&stream));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (id == 1) {
        int taken = 0;
        for (int ended = 0; !ended;) {
            VMPI_Block block;
            OK(VMPI_Stream_try_read(stream, &block, &ended));
            if (block.data)
                CHECK_EQ(*(const int*)block.data, taken++);
        }
        CHECK_EQ(taken, 3);
        OK(VMPI_Stream_dropped(stream, &dropped));
        OK(VMPI_Stream_close(&stream));
    }
    CHECK_EQ(dropped, 7);
    OK(VMPI_Map_free(&map));
    OK(VMPI_Release());
}
