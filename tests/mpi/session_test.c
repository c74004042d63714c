// ranks: 3
// abis: standard
#include "harness.h"

#include <stdlib.h>
#include <string.h>

static MPI_Session start(const char* thread_level) {
    MPI_Info info;
    MPI_Session session;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", thread_level);
    CHECK_EQ(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    MPI_Info_free(&info);
    return session;
}

/// Of all the job's processes but one, which may be -1.
static MPI_Comm communicator_without(MPI_Session session, int left_out) {
    MPI_Group all, group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Group_excl(all, left_out >= 0, &left_out, &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&all);
    MPI_Group_free(&group);
    return comm;
}

static void check_and_free(MPI_Info info, const char* key, const char* want) {
    char value[64];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK(found);
    CHECK_STR_EQ(value, want);
    MPI_Info_free(&info);
}

TEST(a_session_lists_its_process_sets) {
    MPI_Session session = start("MPI_THREAD_SERIALIZED");
    MPI_Info info;
    MPI_Group group;
    char name[MPI_MAX_PSET_NAME_LEN];
    int count, length = 0;
    MPI_Session_get_info(session, &info);
    check_and_free(info, "thread_level", "MPI_THREAD_SERIALIZED");
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, NULL);
    CHECK_EQ(length, sizeof "mpi://WORLD");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    MPI_Session_get_pset_info(session, name, &info);
    check_and_free(info, "mpi_size", "3");
    CHECK_EQ(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count, &length, name), MPI_ERR_ARG);
    CHECK_EQ(MPI_Group_from_session_pset(session, "mpi://NOBODY", &group), MPI_ERR_ARG);
    CHECK(group == MPI_GROUP_NULL);
    MPI_Session_finalize(&session);
}

TEST(sessions_may_divide_communicators_differently) {
    MPI_Session one = start("MPI_THREAD_MULTIPLE"), other = start("MPI_THREAD_MULTIPLE");
    communicator_without(one, -1);
    communicator_without(world_rank == 0 ? one : other, -1);
    communicator_without(one, 0);
    CHECK_EQ(MPI_Session_finalize(world_rank == 0 ? &one : &other), MPI_SUCCESS);
    CHECK_EQ(MPI_Session_finalize(world_rank == 0 ? &other : &one), MPI_SUCCESS);
}

TEST(a_process_set_guides_a_split) {
    MPI_Session session = start("MPI_THREAD_SINGLE");
    MPI_Comm comm = communicator_without(session, -1), part;
    MPI_Info info;
    int size;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_pset_name", "mpi://SELF");
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &part);
    MPI_Comm_size(part, &size);
    CHECK_EQ(size, 1);
    MPI_Info_free(&info);
    MPI_Comm_free(&part);
    MPI_Comm_disconnect(&comm);
    MPI_Session_finalize(&session);
}

TEST(the_initial_handler_is_the_worlds) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
}

/// Once the session has ended, a send whose request was freed no longer needs its buffer.
static void abandon_a_long_send(void) {
    static char data[1 << 20];
    MPI_Session session = start("MPI_THREAD_SINGLE");
    MPI_Comm comm = communicator_without(session, 2);
    int rank = -1;
    if (comm != MPI_COMM_NULL) {
        MPI_Request request;
        MPI_Comm_rank(comm, &rank);
        memset(data, rank == 0, sizeof data);
        if (rank == 0) {
            MPI_Isend(data, sizeof data, MPI_CHAR, 1, 0, comm, &request);
            MPI_Request_free(&request);
        } else {
            MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
        }
        MPI_Comm_free(&comm);
    }
    MPI_Session_finalize(&session);
    CHECK_EQ(data[sizeof data - 1], rank >= 0);
    memset(data, 0, sizeof data);
}

int main(int argc, char** argv) {
    setenv("TUTTI_INITIAL_ERRHANDLER", "mpi_errors_return", 1);
    int size;
    CHECK_EQ(MPI_Comm_size(MPI_COMM_WORLD, &size), MPI_ERR_OTHER);
    abandon_a_long_send();
    MPI_Init(&argc, &argv);
    run_tests(argc, argv);
    MPI_Finalize();
    abandon_a_long_send();
    return 0;
}
