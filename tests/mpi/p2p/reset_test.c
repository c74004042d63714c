// ranks: 3
// shuffle: 1, since it relies on buffering
// abis: standard
// env: TUTTI_TRANSPORTS=tcp TUTTI_INTERFACES=lo
// TCP connections that are reset between live ranks. On shared memory there are none to reset.
#include "harness.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>

/// As a firewall that forgets them would. What this rank has not read yet is lost.
static void reset_own_connections(void) {
    int count = 0;
    for (int descriptor = 3; descriptor < 256; descriptor++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        if (getpeername(descriptor, (struct sockaddr*)&peer, &size) != 0 || peer.ss_family == AF_UNIX)
            continue;
        count += connect(descriptor, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)) == 0;
        shutdown(descriptor, SHUT_RDWR);
    }
    CHECK(count > 0 || !getenv("TUTTI_TRANSPORTS"));
}

TEST(messages_on_their_way_are_sent_again) {
    enum { burst = 40 };
    const int left = (world_rank + world_size - 1) % world_size, right = (world_rank + 1) % world_size;
    for (int round = 0; round < 30; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < burst; i++)
            MPI_Send(&(int){round * burst + i}, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
        if (round % world_size == world_rank)
            reset_own_connections();
        for (int i = 0, value; i < burst; i++) {
            MPI_Recv(&value, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQ(value, round * burst + i);
        }
    }
}

TEST(a_large_message_follows_a_reset) {
    enum { count = 1 << 18 };
    static int data[count];
    for (int round = 1; round <= 4; round++) {
        data[count - 1] = world_rank == 0 ? round : 0;
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank == round % 2)
            reset_own_connections();
        if (world_rank == 0)
            MPI_Ssend(data, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
        if (world_rank == 1)
            MPI_Recv(data, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(data[count - 1], world_rank < 2 ? round : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
