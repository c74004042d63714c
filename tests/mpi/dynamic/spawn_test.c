// ranks: 1 3
// shuffle: 1, since it relies on buffering
// env: TUTTI_TRANSPORTS=tcp
#include "dynamic_support.h"

static MPI_Comm spawn_program(char* program, char* part, int count, MPI_Info info, MPI_Comm from) {
    char* arguments[] = {part, NULL};
    MPI_Comm children;
    MPI_Comm_spawn(program, arguments, count, info, 0, from, &children, MPI_ERRCODES_IGNORE);
    return children;
}

static MPI_Comm spawn_one(char* part) {
    return spawn_program(own_program(), part, 1, MPI_INFO_NULL, MPI_COMM_SELF);
}

static void sum_ranks_and_disconnect(MPI_Comm inter, int is_child) {
    MPI_Comm all;
    int rank, size, sum = -1;
    MPI_Intercomm_merge(inter, is_child, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Comm_disconnect(&all);
    MPI_Comm_disconnect(&inter);
}

static int attribute(int key) {
    int *value, found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

/// The connection to the launcher is made on first use, and lasts.
static Footprint footprint_with_launcher(void) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Close_port(port);
    return footprint();
}

TEST(a_launched_job_has_no_parent_and_room_to_grow) {
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
    CHECK(attribute(MPI_UNIVERSE_SIZE) > world_size);
}

static void play_sum(MPI_Comm parent) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm again;
    MPI_Comm_get_name(parent, name, &length);
    CHECK_STR_EQ(name, "MPI_COMM_PARENT");
    MPI_Comm_get_parent(&again);
    CHECK(again == parent);
    sum_ranks_and_disconnect(parent, 1);
    MPI_Comm_get_parent(&again);
    CHECK(again == MPI_COMM_NULL);
}

TEST(only_the_roots_arguments_count_and_all_get_the_codes) {
    char* arguments[] = {"sum", NULL};
    int root = world_size - 1, is_root = world_rank == root, codes[3] = {-1, -1, -1};
    MPI_Info soft = info_of("soft", "1:2");
    MPI_Comm children;
    MPI_Comm_spawn(is_root ? own_program() : NULL, arguments, is_root ? 3 : -1, soft, root, MPI_COMM_WORLD, &children,
                   codes);
    MPI_Info_free(&soft);
    CHECK_EQ(remote_size(children), 2);
    CHECK(codes[0] == MPI_SUCCESS && codes[1] == MPI_SUCCESS && codes[2] == MPI_ERR_SPAWN);
    sum_ranks_and_disconnect(children, 0);
}

static void play_describe(MPI_Comm parent) {
    char folder[4096], text[4200];
    const char* colour = getenv("COLOUR");
    snprintf(text, sizeof text, "%d %s %s", attribute(MPI_APPNUM), getcwd(folder, sizeof folder),
             colour ? colour : "-");
    MPI_Send(text, (int)strlen(text) + 1, MPI_CHAR, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
}

TEST(each_of_several_programs_has_its_own_info) {
    char *part[] = {"describe", NULL}, **arguments[] = {part, part}, *programs[] = {own_program(), own_program()};
    char text[4200], folder[4096];
    const char* wanted[] = {"0 /usr red", "0 /usr red", "1 / -"};
    int counts[] = {2, 1};
    MPI_Info infos[] = {info_of("wdir", "/usr"), MPI_INFO_NULL};
    MPI_Comm children;
    MPI_Info_set(infos[0], "env", "COLOUR=red");
    CHECK(getcwd(folder, sizeof folder) && chdir("/") == 0);
    MPI_Comm_spawn_multiple(2, programs, arguments, counts, infos, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    CHECK(chdir(folder) == 0);
    MPI_Info_free(&infos[0]);
    for (int child = 0; child < 3 && world_rank == 0; child++) {
        MPI_Recv(text, sizeof text, MPI_CHAR, child, 0, children, MPI_STATUS_IGNORE);
        CHECK_STR_EQ(text, wanted[child]);
    }
    MPI_Comm_disconnect(&children);
}

TEST(a_failed_spawn_gives_every_parent_its_codes_and_ends_none) {
    char *part[] = {"sum", NULL}, **arguments[] = {part, part}, *programs[] = {own_program(), "true"};
    int counts[] = {1, 1}, missing[] = {-1, -1}, half[] = {-1, -1};
    MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    MPI_Comm children, world = MPI_COMM_WORLD;
    CHECK_ERROR_CLASS(MPI_Comm_spawn("./absent", part, 2, MPI_INFO_NULL, 0, world, &children, missing), MPI_ERR_SPAWN);
    CHECK(children == MPI_COMM_NULL && missing[0] == MPI_ERR_SPAWN && missing[1] == MPI_ERR_SPAWN);
    CHECK_ERROR_CLASS(MPI_Comm_spawn_multiple(2, programs, arguments, counts, infos, 0, world, &children, half),
                      MPI_ERR_SPAWN);
    CHECK(half[0] == MPI_ERR_SPAWN && half[1] == MPI_ERR_SPAWN);
    CHECK_ERROR_CLASS(MPI_Comm_spawn(NULL, part, 1, MPI_INFO_NULL, 0, world, &children, half), MPI_ERR_ARG);
    CHECK_ERROR_CLASS(MPI_Comm_spawn("true", part, 1, MPI_INFO_NULL, -1, world, &children, half), MPI_ERR_ROOT);
    sum_ranks_and_disconnect(spawn_program(own_program(), "sum", 1, MPI_INFO_NULL, world), 0);
}

TEST(a_child_may_be_built_for_any_abi) {
    const char* endings[] = {"", "_openmpi", "_mpich"};
    for (int abi = 0; abi < 3; abi++) {
        char* own = own_program();
        char path[4200];
        snprintf(path, sizeof path, "%.*s/spawn_test%s", (int)(strrchr(own, '/') - own), own, endings[abi]);
        if (access(path, X_OK) == 0)
            sum_ranks_and_disconnect(spawn_program(path, "sum", 1, MPI_INFO_NULL, MPI_COMM_WORLD), 0);
    }
}

/// The first child merges with its parent, and the two then meet the second.
static void play_first_sibling(MPI_Comm parent) {
    MPI_Comm pair, inter;
    MPI_Intercomm_merge(parent, 1, &pair);
    MPI_Intercomm_create(pair, 0, MPI_COMM_NULL, 0, 7, &inter);
    sum_ranks_and_disconnect(inter, 0);
    MPI_Comm_disconnect(&pair);
    MPI_Comm_disconnect(&parent);
}

static void play_second_sibling(MPI_Comm parent) {
    MPI_Comm inter;
    MPI_Intercomm_create(MPI_COMM_WORLD, 0, parent, 0, 7, &inter);
    CHECK_EQ(remote_size(inter), 2);
    sum_ranks_and_disconnect(inter, 1);
    MPI_Comm_disconnect(&parent);
}

TEST(jobs_that_have_never_met_make_an_intercommunicator) {
    if (world_rank != 0)
        return;
    MPI_Comm first = spawn_one("first_sibling"), second = spawn_one("second_sibling"), pair, inter;
    MPI_Intercomm_merge(first, 0, &pair);
    MPI_Intercomm_create(pair, 0, second, 0, 7, &inter);
    sum_ranks_and_disconnect(inter, 0);
    MPI_Comm_disconnect(&pair);
    MPI_Comm_disconnect(&first);
    MPI_Comm_disconnect(&second);
}

static void swap_through_window(MPI_Comm inter, int is_child) {
    int cell = -1, value = 10 + is_child;
    MPI_Comm pair;
    MPI_Win window;
    MPI_Intercomm_merge(inter, is_child, &pair);
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, pair, &window);
    MPI_Comm_disconnect(&pair);
    MPI_Comm_disconnect(&inter);
    MPI_Win_fence(0, window);
    MPI_Put(&value, 1, MPI_INT, !is_child, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK_EQ(cell, 10 + !is_child);
    MPI_Win_free(&window);
}

static void play_window(MPI_Comm parent) {
    swap_through_window(parent, 1);
}

TEST(a_window_outlives_the_communicators_between_two_jobs) {
    if (world_rank != 0)
        return;
    // A fabric keeps what the first has made it set up.
    swap_through_window(spawn_one("window"), 0);
    const Footprint before = footprint_with_launcher();
    swap_through_window(spawn_one("window"), 0);
    check_no_growth(before);
}

enum { pending_count = 1 << 20 };
static int pending[pending_count];

static void play_leave_pending(MPI_Comm parent) {
    MPI_Request request;
    pending[pending_count - 1] = 42;
    MPI_Isend(pending, pending_count, MPI_INT, 0, 0, parent, &request);
    MPI_Request_free(&request);
    MPI_Comm_disconnect(&parent);
}

TEST(disconnect_completes_pending_traffic) {
    MPI_Request request;
    MPI_Comm child = spawn_one("leave_pending");
    MPI_Irecv(pending, pending_count, MPI_INT, 0, 0, child, &request);
    MPI_Request_free(&request);
    MPI_Comm_disconnect(&child);
    CHECK_EQ(pending[pending_count - 1], 42);
}

static void play_die_after_disconnect(MPI_Comm parent) {
    send_int(getpid(), 0, parent);
    MPI_Comm_disconnect(&parent);
    raise(SIGKILL);
}

static void play_die_connected(MPI_Comm parent) {
    receive_int(0, parent);
    raise(SIGKILL);
}

static void play_lose_child(MPI_Comm parent) {
    send_int(getpid(), 0, parent);
    MPI_Comm_disconnect(&parent);
    MPI_Comm child = spawn_one("die_connected");
    send_int(0, 0, child);
    receive_int(0, child);
}

/// One that outlived its child would hang here, and one that died with a disconnected child would fail.
TEST(jobs_fail_together_only_while_connected) {
    char* parts[] = {"die_after_disconnect", "lose_child"};
    for (int part = 0; part < 2 && world_rank == 0; part++) {
        MPI_Comm child = spawn_one(parts[part]);
        const int pid = receive_int(0, child);
        MPI_Comm_disconnect(&child);
        await_end(pid);
    }
}

static void play_converse(MPI_Comm parent) {
    converse(parent, 0);
    MPI_Comm_disconnect(&parent);
}

TEST(many_rounds_leave_nothing) {
    if (world_rank != 0)
        return;
    const char* asked = getenv("SPAWN_ROUNDS");
    const int rounds = asked ? atoi(asked) : world_size == 1 ? 200 : 20;
    Footprint before = {0};
    for (int round = 0; round < rounds; round++) {
        // A network keeps what the first rounds have made it set up.
        if (round == 2)
            before = footprint_with_launcher();
        MPI_Comm child = spawn_one("converse");
        converse(child, 0);
        MPI_Comm_disconnect(&child);
    }
    check_no_growth(before);
}

static void play_free(MPI_Comm parent) {
    send_int(getpid(), 0, parent);
    MPI_Comm_free(&parent);
}

TEST(finalize_waits_for_a_job_whose_communicator_was_only_freed) {
    MPI_Comm child = spawn_one("free");
    const int pid = receive_int(0, child);
    MPI_Comm_free(&child);
    for (int pause = 0; pause < 100; pause++)
        pause_with_progress();
    CHECK(is_alive(pid));
}

#define PART(name)                                                                                                     \
    { #name, play_##name }

static void play(const char* name, MPI_Comm parent) {
    static const struct {
        const char* name;
        void (*play)(MPI_Comm);
    } parts[] = {PART(sum),           PART(describe),   PART(first_sibling), PART(second_sibling),       PART(window),
                 PART(leave_pending), PART(lose_child), PART(die_connected), PART(die_after_disconnect), PART(converse),
                 PART(free)};
    for (size_t each = 0; each < sizeof parts / sizeof *parts; each++)
        if (strcmp(parts[each].name, name) == 0)
            parts[each].play(parent);
}

int main(int argc, char** argv) {
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL)
        run_tests(argc, argv);
    else
        play(argv[1], parent);
    MPI_Finalize();
    return 0;
}
