#include "c/comm/communicator.hpp"

#include "c/comm/group.hpp"
#include "c/info.hpp"
#include "c/names.hpp"

#include <algorithm>

namespace tutti::c {
namespace {

enum class Parting : std::uint8_t { at_once, once_settled };

int free_communicator(MPI_Comm* comm, Parting parting) {
    if (!comm)
        return guarded([&] { required(comm, "comm"); });
    return guarded(*comm, [&](Communicator& on) {
        if (on.is_predefined())
            fail(ErrorClass::comm, "{} cannot be freed", *comm == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
        const Ref<Communicator> alive(&on);
        if (parting == Parting::once_settled)
            on.disconnect();
        else
            on.free();
        *comm = MPI_COMM_NULL;
        mpi::tool::raise_event(mpi::tool::Event::communicator_freed, on);
    });
}

} // namespace

int Comm_rank(MPI_Comm comm, int* rank) {
    return guarded(comm, [&](Communicator& on) { required(rank, "rank") = on.rank(); });
}

int Comm_size(MPI_Comm comm, int* size) {
    return guarded(comm, [&](Communicator& on) { required(size, "size") = on.size(); });
}

int Comm_group(MPI_Comm comm, MPI_Group* group) {
    return guarded(comm, [&](Communicator& on) { give_group(group, on.local(), on.session()); });
}

int Comm_test_inter(MPI_Comm comm, int* flag) {
    return guarded(comm, [&](Communicator& on) { required(flag, "flag") = on.is_inter(); });
}

int Comm_remote_size(MPI_Comm comm, int* size) {
    return guarded(comm, [&](Communicator& on) {
        on.require_inter();
        required(size, "size") = on.remote()->size();
    });
}

int Comm_remote_group(MPI_Comm comm, MPI_Group* group) {
    return guarded(comm, [&](Communicator& on) {
        on.require_inter();
        give_group(group, on.remote(), on.session());
    });
}

int Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int* result) {
    return guarded(comm1, [&](Communicator& one) {
        const auto& other = object<Communicator>(comm2);
        const mpi::Likeness likeness =
            std::max(mpi::compare(*one.local(), *other.local()), mpi::compare(*one.remote(), *other.remote()));
        required(result, "result") = comparison(likeness, &one == &other ? MPI_IDENT : MPI_CONGRUENT);
    });
}

int Comm_set_name(MPI_Comm comm, const char* name) {
    return set_name<Communicator>(comm, name);
}

int Comm_get_name(MPI_Comm comm, char* name, int* length) {
    return get_name<Communicator>(comm, name, length, "MPI_COMM_NULL");
}

int Comm_set_info(MPI_Comm comm, MPI_Info info) {
    return guarded(comm, [&](Communicator& on) { on.accept_hints(hints(info)); });
}

int Comm_get_info(MPI_Comm comm, MPI_Info* info) {
    return guarded(comm, [&](Communicator& on) { give_info(info, on.hints_in_use()); });
}

int Comm_free(MPI_Comm* comm) {
    return free_communicator(comm, Parting::at_once);
}

int Comm_disconnect(MPI_Comm* comm) {
    const int code = free_communicator(comm, Parting::once_settled);
    fault::connected_jobs().forget_parted();
    return code;
}

} // namespace tutti::c
