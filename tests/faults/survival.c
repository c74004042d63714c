// What each call says once a rank is lost. They run on four ranks, with ULFM.
#include "scenario.h"

#include <fcntl.h>
#include <mpi-ext.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { victim = 2, large = 1 << 20 };

#define FAILS(call) CHECK_EQ(call, MPIX_ERR_PROC_FAILED)
#define WORKS(call) CHECK_EQ(call, MPI_SUCCESS)
#define IGNORE MPI_STATUS_IGNORE

static char buffer[large];

static void return_errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
}

/// The rank dies once the others have all come here, so their earlier calls cannot fail.
static void lose(int doomed) {
    if (rank != doomed) {
        WORKS(MPI_Send(NULL, 0, MPI_INT, doomed, 99, WORLD));
        return;
    }
    for (int other = 0; other < size; ++other)
        if (other != rank)
            MPI_Recv(NULL, 0, MPI_INT, other, 99, WORLD, IGNORE);
    raise(SIGKILL);
}

static void await_loss(int lost) {
    FAILS(MPI_Recv(NULL, 0, MPI_INT, lost, 98, WORLD, IGNORE));
}

static void check_only_member(MPI_Group group, int world_rank) {
    MPI_Group world;
    int members = 0, first = 0;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &members);
    CHECK_EQ(members, 1);
    MPI_Group_translate_ranks(group, 1, &(int){0}, world, &first);
    CHECK_EQ(first, world_rank);
}

static void check_works(MPI_Comm comm, int members) {
    int count = 0;
    WORKS(MPI_Allreduce(&(int){1}, &count, 1, MPI_INT, MPI_SUM, comm));
    CHECK_EQ(count, members);
}

static void messages(void) {
    return_errors();
    MPI_Request early[3];
    int value = 0, found = 0;
    for (int other = 0; rank == victim && other < size; ++other)
        MPI_Send(&other, 1, MPI_INT, other, 5, WORLD);
    MPI_Irecv(&value, 1, MPI_INT, victim, 0, WORLD, &early[0]);
    MPI_Issend(NULL, 0, MPI_INT, victim, 1, WORLD, &early[1]);
    MPI_Isend(buffer, large, MPI_BYTE, victim, 1, WORLD, &early[2]);
    lose(victim);
    for (int each = 0; each < 3; ++each) {
        FAILS(MPI_Wait(&early[each], IGNORE));
        CHECK(early[each] == MPI_REQUEST_NULL);
    }
    WORKS(MPI_Recv(&value, 1, MPI_INT, victim, 5, WORLD, IGNORE));
    CHECK_EQ(value, rank);

    FAILS(MPI_Send(&value, 1, MPI_INT, victim, 0, WORLD));
    FAILS(MPI_Recv(&value, 1, MPI_INT, victim, 0, WORLD, IGNORE));
    FAILS(MPI_Probe(victim, 0, WORLD, IGNORE));
    FAILS(MPI_Iprobe(victim, 0, WORLD, &found, IGNORE));
    FAILS(MPI_Sendrecv(&rank, 1, MPI_INT, victim, 0, &value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE));
    WORKS(MPI_Isend(&value, 1, MPI_INT, victim, 0, WORLD, &early[0]));
    WORKS(MPI_Irecv(&value, 1, MPI_INT, victim, 0, WORLD, &early[1]));
    MPI_Status statuses[2];
    CHECK_EQ(MPI_Waitall(2, early, statuses), MPI_ERR_IN_STATUS);
    FAILS(statuses[0].MPI_ERROR);
    FAILS(statuses[1].MPI_ERROR);
    if (rank < 2)
        WORKS(MPI_Sendrecv_replace(buffer, large, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, WORLD, IGNORE));
}

static void any_source(void) {
    return_errors();
    MPI_Request request;
    MPI_Group failed;
    int value = -1, flag = 1, place = -1, acknowledged = -1;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    lose(victim);
    CHECK_EQ(MPI_Wait(&request, IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_EQ(MPI_Test(&request, &flag, IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_EQ(MPI_Waitany(1, &request, &place, IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK(!flag && place == 0 && request != MPI_REQUEST_NULL);
    FAILS(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, IGNORE));
    FAILS(MPI_Probe(MPI_ANY_SOURCE, 1, WORLD, IGNORE));
    FAILS(MPI_Sendrecv(buffer, 0, MPI_INT, MPI_PROC_NULL, 0, buffer, 0, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, IGNORE));

    MPIX_Comm_get_failed(WORLD, &failed);
    check_only_member(failed, victim);
    MPIX_Comm_failure_get_acked(WORLD, &failed);
    CHECK(failed == MPI_GROUP_EMPTY);
    MPIX_Comm_ack_failed(WORLD, size, &acknowledged);
    CHECK_EQ(acknowledged, 1);
    MPIX_Comm_failure_get_acked(WORLD, &failed);
    check_only_member(failed, victim);
    WORKS(MPI_Test(&request, &flag, IGNORE));
    WORKS(MPIX_Comm_agree(WORLD, &flag));
    MPI_Send(&rank, 1, MPI_INT, rank == 1 ? 3 : (rank + 1) % size, 0, WORLD);
    WORKS(MPI_Wait(&request, IGNORE));
    CHECK_EQ(value, rank == 3 ? 1 : (rank + 3) % size);
}

static void collectives(void) {
    return_errors();
    MPI_Comm living, made;
    MPI_Group group;
    MPI_Request request;
    MPI_Comm_split(WORLD, rank == victim, 0, &living);
    for (int round = 0; round < 50; ++round) // Enough for the node segment to be in use.
        check_works(WORLD, size);
    lose(victim);
    for (int round = 0; round < 3; ++round) {
        FAILS(MPI_Barrier(WORLD));
        FAILS(MPI_Allreduce(MPI_IN_PLACE, buffer, large, MPI_BYTE, MPI_BOR, WORLD));
        FAILS(MPI_Bcast(buffer, 1, MPI_BYTE, 0, WORLD));
    }
    WORKS(MPI_Ibarrier(WORLD, &request));
    FAILS(MPI_Wait(&request, IGNORE));
    FAILS(MPI_Comm_dup(WORLD, &made));
    FAILS(MPI_Comm_split(WORLD, 0, 0, &made));
    FAILS(MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &made, MPI_ERRCODES_IGNORE));
    check_works(living, size - 1);
    MPI_Comm_group(living, &group);
    WORKS(MPI_Comm_create_group(WORLD, group, 0, &made));
    check_works(made, size - 1);
}

/// The first rank, which chairs agreements, dies in the midst of one.
static void agreements(void) {
    return_errors();
    MPI_Comm shrunk;
    MPI_Request request;
    int flag = ~(1 << rank), place = -1;
    if (rank != 0)
        MPIX_Comm_iagree(WORLD, &flag, &request);
    lose(0);
    FAILS(MPI_Wait(&request, IGNORE));
    CHECK_EQ(flag, ~14);
    if (rank != 3)
        MPIX_Comm_failure_ack(WORLD);
    FAILS(MPIX_Comm_agree(WORLD, &flag));
    MPIX_Comm_failure_ack(WORLD);
    WORKS(MPIX_Comm_agree(WORLD, &flag));
    MPIX_Comm_revoke(WORLD);
    WORKS(MPIX_Comm_ishrink(WORLD, &shrunk, &request));
    WORKS(MPI_Wait(&request, IGNORE));
    MPI_Comm_rank(shrunk, &place);
    CHECK_EQ(place, rank - 1);
    check_works(shrunk, size - 1);
}

static void two_groups(void) {
    return_errors();
    MPI_Comm half, inter, shrunk, merged;
    int flag = ~(1 << rank), remote_size = 0;
    MPI_Comm_split(WORLD, rank / 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 2 - rank / 2 * 2, 0, &inter);
    lose(victim);
    FAILS(MPI_Barrier(inter));
    FAILS(MPIX_Comm_agree(inter, &flag));
    CHECK_EQ(flag, rank < 2 ? ~8 : ~3);
    WORKS(MPIX_Comm_shrink(inter, &shrunk));
    MPI_Comm_remote_size(shrunk, &remote_size);
    CHECK_EQ(remote_size, rank < 2 ? 1 : 2);
    WORKS(MPI_Intercomm_merge(shrunk, 0, &merged));
    check_works(merged, size - 1);
    WORKS(MPI_Comm_disconnect(&inter));
}

/// The victim dies with a lock in each window.
static void windows(void) {
    return_errors();
    MPI_Win wins[2];
    void* base = NULL;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &wins[0]);
    MPI_Win_create(buffer, 8, 1, MPI_INFO_NULL, WORLD, &wins[1]);
    for (int each = 0; each < 2; ++each) {
        MPI_Win_set_errhandler(wins[each], MPI_ERRORS_RETURN);
        if (rank == victim)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, wins[each]);
    }
    MPI_Barrier(WORLD);
    lose(victim);
    FAILS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, wins[rank % 2]));
    FAILS(MPI_Win_fence(0, wins[1 - rank % 2]));
    WORKS(MPI_Win_free(&wins[0]));
    WORKS(MPI_Win_free(&wins[1]));
    FAILS(MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &wins[0]));
}

static void files(void) {
    return_errors();
    MPI_File file;
    WORKS(
        MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    lose(victim);
    await_loss(victim);
    FAILS(MPI_File_write_at_all(file, rank * 8L, buffer, 8, MPI_BYTE, IGNORE));
    WORKS(MPI_File_write_at(file, rank * 8L, buffer, 8, MPI_BYTE, IGNORE));
    FAILS(MPI_File_close(&file));
}

static void kill_self(int signal) {
    raise(signal == SIGSEGV ? SIGKILL : signal);
}

/// The victim's data cannot be read beyond `readable` bytes, so it dies with a slot of rank 0's inbox claimed.
static void die_while_sending(int bytes, int readable) {
    return_errors();
    if (rank == victim) {
        char* data = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(data, readable, PROT_READ);
        signal(SIGSEGV, kill_self);
        MPI_Send(data, bytes, MPI_BYTE, 0, 0, WORLD);
        kill_self(SIGKILL);
    }
    if (rank == 0)
        FAILS(MPI_Recv(buffer, large, MPI_BYTE, victim, 0, WORLD, IGNORE));
    await_loss(victim);
    for (int round = 0; rank < 2 && round < 600; ++round) // Twice round the inbox.
        WORKS(MPI_Sendrecv_replace(buffer, 1000, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, WORLD, IGNORE));
}

/// The victim's data cannot be read, so it dies after it has told the others what it will write.
static void death_in_a_collective_write(void) {
    enum { block = 64, blocks = 1024 };
    return_errors();
    MPI_File file;
    MPI_Info hints;
    MPI_Datatype interleaved;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_cb_write", "enable");
    MPI_Type_vector(blocks, block, size * block, MPI_BYTE, &interleaved);
    MPI_Type_commit(&interleaved);
    WORKS(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file));
    WORKS(MPI_File_set_view(file, (MPI_Offset)rank * block, MPI_BYTE, interleaved, "native", hints));
    memset(buffer, 'o', large);
    WORKS(MPI_File_write_at(file, 0, buffer, blocks * block, MPI_BYTE, IGNORE));
    const int descriptor = open("data", O_RDONLY);
    MPI_Barrier(WORLD);
    signal(SIGSEGV, kill_self);
    const char* data = rank == victim ? mmap(NULL, large, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : buffer;
    FAILS(MPI_File_write_at_all(file, 0, data, blocks * block, MPI_BYTE, IGNORE));
    MPIX_Comm_agree(WORLD, &(int){0});
    static char whole[large];
    CHECK_EQ(read(descriptor, whole, large), size * blocks * block);
    CHECK_EQ(memcmp(whole, buffer, (size_t)size * blocks * block), 0);
    MPI_File_close(&file);
}

static void death_in_a_packet(void) {
    die_while_sending(1000, 0);
}

static void death_in_an_eager_message(void) {
    die_while_sending(3 << 14, 1 << 14);
}

static void death_in_a_long_message(void) {
    die_while_sending(large, large / 2);
}

/// Rank 0 makes no call, and so does not notice the loss, until its input says that the launcher has.
static void first_message_to_the_dead(void) {
    return_errors();
    if (rank == victim)
        raise(SIGKILL);
    if (rank == 0)
        CHECK_EQ(read(STDIN_FILENO, buffer, 1), 1);
    FAILS(MPI_Ssend(NULL, 0, MPI_INT, victim, 0, WORLD));
}

static void retries(void) {
    MPI_Comm team;
    return_errors();
    MPI_Comm_dup(WORLD, &team);
    lose(victim);
    await_loss(victim);
    if (rank == 0) {
        usleep(100000);
        MPIX_Comm_revoke(team);
    }
    int code = MPIX_ERR_PROC_FAILED;
    while (code == MPIX_ERR_PROC_FAILED)
        code = MPI_Barrier(team);
    CHECK_EQ(code, MPIX_ERR_REVOKED);
}

static void deadlock(void) {
    return_errors();
    check_works(WORLD, size);
    MPI_Send(NULL, 0, MPI_INT, victim, 0, WORLD);
    lose(victim);
    MPI_Recv(NULL, 0, MPI_INT, rank == 0, 0, WORLD, IGNORE);
}

const struct Scenario scenarios[] = {
    SCENARIO(messages),
    SCENARIO(any_source),
    SCENARIO(collectives),
    SCENARIO(agreements),
    SCENARIO(two_groups),
    SCENARIO(windows),
    SCENARIO(files),
    SCENARIO(death_in_a_collective_write),
    SCENARIO(death_in_a_packet),
    SCENARIO(death_in_an_eager_message),
    SCENARIO(death_in_a_long_message),
    SCENARIO(first_message_to_the_dead),
    SCENARIO(retries),
    SCENARIO(deadlock),
    {NULL, NULL},
};
