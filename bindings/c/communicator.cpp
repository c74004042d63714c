#include "c/envelope.hpp"

namespace tutti::c {

int Comm_rank(MPI_Comm comm, int* rank) {
    return guarded(comm, [&](Communicator& on) { required(rank, "rank") = on.rank(); });
}

int Comm_size(MPI_Comm comm, int* size) {
    return guarded(comm, [&](Communicator& on) { required(size, "size") = on.size(); });
}

} // namespace tutti::c
