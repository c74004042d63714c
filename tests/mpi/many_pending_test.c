// ranks: 2
// abis: standard
// Each of these takes a moment, and would take many minutes if its cost were quadratic. MANY_PENDING sets the count.
#include "io/file_support.h"

#include <stdlib.h>

static int many;
static MPI_Request* requests;
static int* words;

static void prepare(void) {
    many = getenv("MANY_PENDING") ? atoi(getenv("MANY_PENDING")) : 100000;
    requests = realloc(requests, 2 * many * sizeof *requests);
    words = realloc(words, 3 * many * sizeof *words);
}

static void exchange(void) {
    prepare();
    for (int i = 0; i < many; i++)
        MPI_Irecv(words + i, 1, MPI_INT, !world_rank, 0, MPI_COMM_WORLD, requests + i);
    for (int i = many; i < 2 * many; i++) {
        words[i] = i - many;
        MPI_Isend(words + i, 1, MPI_INT, !world_rank, 0, MPI_COMM_WORLD, requests + i);
    }
}

TEST(a_loop_of_waitsome) {
    int total = 0;
    exchange();
    for (int done = 0; done != MPI_UNDEFINED;
         MPI_Waitsome(many, requests, &done, words + 2 * many, MPI_STATUSES_IGNORE))
        total += done;
    MPI_Waitall(many, requests + many, MPI_STATUSES_IGNORE);
    CHECK_EQ(total, many);
}

TEST(a_loop_of_testall) {
    exchange();
    for (int done = 0; !done;)
        MPI_Testall(2 * many, requests, &done, MPI_STATUSES_IGNORE);
    CHECK_EQ(words[many - 1], many - 1);
}

TEST(a_loop_of_waitany) {
    exchange();
    for (int done = 0, place; done < 2 * many; done++) {
        MPI_Waitany(2 * many, requests, &place, MPI_STATUS_IGNORE);
        CHECK_EQ(words[place], place % many);
    }
}

TEST(cancels_from_the_last_to_the_first) {
    prepare();
    for (int i = 0; i < many; i++)
        MPI_Issend(words, 1, MPI_INT, !world_rank, 1, MPI_COMM_WORLD, requests + i);
    for (int i = many - 1; i >= 0; i--)
        MPI_Cancel(requests + i);
    for (int i = 0, cancelled; i < many; i++) {
        MPI_Status status;
        MPI_Wait(requests + i, &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(cancelled);
    }
}

TEST(attributes_of_one_communicator) {
    MPI_Comm first, second;
    prepare();
    MPI_Comm_dup(MPI_COMM_SELF, &first);
    for (int i = 0; i < many; i++) {
        MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, words + i, NULL);
        MPI_Comm_set_attr(first, words[i], words + i);
    }
    MPI_Comm_dup(first, &second);
    for (int i = 0, *value, found; i < many; i++) {
        MPI_Comm_get_attr(second, words[i], &value, &found);
        CHECK(found && value == words + i);
        MPI_Comm_delete_attr(first, words[i]);
        MPI_Comm_free_keyval(words + i);
    }
    MPI_Comm_free(&first), MPI_Comm_free(&second);
}

TEST(collective_writes_to_one_file) {
    MPI_File file = open_scratch(MPI_INFO_NULL);
    prepare();
    const int writes = many / 4;
    for (int i = 0; i < writes; i++)
        MPI_File_iwrite_at_all(file, (2 * i + world_rank) * sizeof(int), words, 1, MPI_INT, requests + i);
    MPI_Waitall(writes, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(size_of(file), 2 * writes * sizeof(int));
    MPI_File_close(&file);
}
