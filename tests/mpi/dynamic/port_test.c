// ranks: 1 3
// shuffle: 1, since it relies on buffering
// env: TUTTI_TRANSPORTS=tcp
#include "dynamic_support.h"

#include <pthread.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

extern char** environ;

enum { reconnections = 50 };

/// Runs this program as a job of its own, under no launcher.
static int start_stranger(char* part, char* argument) {
    char* words[] = {own_program(), "--play", part, argument, NULL};
    pid_t pid;
    CHECK_EQ(posix_spawn(&pid, words[0], NULL, NULL, words, environ), 0);
    return pid;
}

static int status_of(int pid) {
    int status = -1;
    CHECK_EQ(waitpid(pid, &status, 0), pid);
    return status;
}

/// Names are shared by all of a user's jobs, other runs of this test among them.
static char* service_of(int pid) {
    static char name[64];
    snprintf(name, sizeof name, "port test %d", pid);
    return name;
}

static MPI_Comm connect_to(const char* port) {
    MPI_Comm server;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &server);
    return server;
}

static MPI_Comm accept_at(const char* port, MPI_Comm group) {
    MPI_Comm client;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, group, &client);
    return client;
}

static void play_look_up(const char* service) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Lookup_name(service, MPI_INFO_NULL, port);
    MPI_Comm server = connect_to(port);
    for (int rank = 0; rank < remote_size(server); rank++)
        send_int(100 + rank, rank, server);
    MPI_Comm_disconnect(&server);
    raise(SIGKILL);
}

TEST(another_job_finds_a_published_port_and_fails_alone_after_disconnecting) {
    char port[MPI_MAX_PORT_NAME] = "";
    char* service = service_of(getpid());
    int stranger = 0;
    if (world_rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
        stranger = start_stranger("look_up", service);
    }
    MPI_Comm client = accept_at(port, MPI_COMM_WORLD);
    CHECK_EQ(receive_int(0, client), 100 + world_rank);
    MPI_Comm_disconnect(&client);
    if (world_rank != 0)
        return;
    CHECK_EQ(WTERMSIG(status_of(stranger)), SIGKILL);
    MPI_Unpublish_name(service, MPI_INFO_NULL, port);
    MPI_Close_port(port);
    // Long enough for the launcher to have ended a job that was still connected.
    usleep(300000);
}

static void play_reconnect(const char* port) {
    for (int round = 0; round < reconnections; round++) {
        MPI_Comm server = connect_to(port);
        converse(server, round % 10 == 0);
        MPI_Comm_disconnect(&server);
    }
}

TEST(two_jobs_meet_again_and_again_and_keep_nothing) {
    if (world_rank != 0)
        return;
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    Footprint before = {0};
    const int stranger = start_stranger("reconnect", port);
    for (int round = 0; round < reconnections; round++) {
        // A network keeps what the first round has made it set up.
        if (round == 1)
            before = footprint();
        MPI_Comm client = accept_at(port, MPI_COMM_SELF);
        converse(client, round % 10 == 0);
        MPI_Comm_disconnect(&client);
    }
    CHECK_EQ(status_of(stranger), 0);
    check_no_growth(before);
    MPI_Close_port(port);
}

static void join_and_converse(int socket) {
    char letter = 0;
    MPI_Comm other;
    MPI_Comm_join(socket, &other);
    CHECK_EQ(write(socket, "x", 1), 1);
    converse(other, 1);
    CHECK(read(socket, &letter, 1) == 1 && letter == 'x');
    MPI_Comm_disconnect(&other);
    close(socket);
}

TEST(join_leaves_the_socket_to_the_program) {
    if (world_rank != 0)
        return;
    int ends[2];
    char number[16];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    snprintf(number, sizeof number, "%d", ends[1]);
    const int stranger = start_stranger("join", number);
    close(ends[1]);
    join_and_converse(ends[0]);
    CHECK_EQ(status_of(stranger), 0);
}

TEST(join_refuses_what_is_not_a_joining_socket) {
    int ends[2];
    MPI_Comm other;
    CHECK_ERROR_CLASS(MPI_Comm_join(-1, &other), MPI_ERR_ARG);
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    CHECK_EQ(write(ends[1], "not a greeting", 14), 14);
    CHECK_ERROR_CLASS(MPI_Comm_join(ends[0], &other), MPI_ERR_OTHER);
    close(ends[0]);
    close(ends[1]);
}

TEST(bad_ports_and_timeouts_fail_in_the_whole_group) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other, world = MPI_COMM_WORLD;
    MPI_Info brief = info_of("timeout", "0.02"), garbled = info_of("timeout", "soon");
    MPI_Open_port(MPI_INFO_NULL, port);
    CHECK_ERROR_CLASS(MPI_Comm_accept(port, brief, 0, world, &other), MPI_ERR_PORT);
    CHECK_ERROR_CLASS(MPI_Comm_connect(port, brief, 0, world, &other), MPI_ERR_PORT);
    CHECK_ERROR_CLASS(MPI_Comm_connect(port, garbled, 0, world, &other), MPI_ERR_INFO_VALUE);
    CHECK_ERROR_CLASS(MPI_Comm_connect("no port", MPI_INFO_NULL, 0, world, &other), MPI_ERR_PORT);
    MPI_Close_port(port);
    CHECK_ERROR_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, world, &other), MPI_ERR_PORT);
    CHECK_ERROR_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, world, &other), MPI_ERR_PORT);
    CHECK_ERROR_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
    CHECK(other == MPI_COMM_NULL);
    MPI_Info_free(&brief);
    MPI_Info_free(&garbled);
}

static void play_unheard(const char* port) {
    MPI_Comm server;
    CHECK_ERROR_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &server), MPI_ERR_PORT);
}

TEST(a_call_that_nobody_accepts_times_out_by_default) {
    if (world_size > 1)
        return;
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    setenv("TUTTI_CONNECT_TIMEOUT", "1", 1);
    CHECK_EQ(status_of(start_stranger("unheard", port)), 0);
    unsetenv("TUTTI_CONNECT_TIMEOUT");
    MPI_Close_port(port);
}

static void* close_soon(void* port) {
    usleep(20000);
    MPI_Close_port(port);
    return NULL;
}

TEST(closing_a_port_ends_another_threads_accept) {
    char port[MPI_MAX_PORT_NAME];
    pthread_t closer;
    MPI_Comm other;
    MPI_Open_port(MPI_INFO_NULL, port);
    pthread_create(&closer, NULL, close_soon, port);
    CHECK_ERROR_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other), MPI_ERR_PORT);
    pthread_join(closer, NULL);
}

TEST(a_name_has_one_publisher_until_it_is_withdrawn) {
    char port[MPI_MAX_PORT_NAME];
    char* service = service_of(getpid());
    MPI_Publish_name(service, MPI_INFO_NULL, "first");
    CHECK_ERROR_CLASS(MPI_Publish_name(service, MPI_INFO_NULL, "second"), MPI_ERR_SERVICE);
    MPI_Lookup_name(service, MPI_INFO_NULL, port);
    CHECK_STR_EQ(port, "first");
    MPI_Unpublish_name(service, MPI_INFO_NULL, port);
    CHECK_ERROR_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME);
    CHECK_ERROR_CLASS(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
}

static void play(const char* part, const char* argument) {
    if (strcmp(part, "look_up") == 0)
        play_look_up(argument);
    else if (strcmp(part, "reconnect") == 0)
        play_reconnect(argument);
    else if (strcmp(part, "unheard") == 0)
        play_unheard(argument);
    else
        join_and_converse(atoi(argument));
}

int main(int argc, char** argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (argc == 4 && strcmp(argv[1], "--play") == 0)
        play(argv[2], argv[3]);
    else
        run_tests(argc, argv);
    MPI_Finalize();
    return 0;
}
