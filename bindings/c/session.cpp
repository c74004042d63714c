#include "c/comm/group.hpp"
#include "c/errors/errhandler.hpp"
#include "c/info.hpp"

namespace tutti::c {
namespace {

using mpi::Session;

mpi::Members process_set(const char* name) {
    mpi::Members members = Session::find_process_set(text(name, "pset_name"));
    if (!members)
        fail(ErrorClass::arg, "pset_name is '{}', which is no process set", name);
    return members;
}

} // namespace

int Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session* session) {
    return guarded_by<Session>(errhandler, [&](const Ref<mpi::Errhandler>& handler) {
        required(session, "session") = MPI_SESSION_NULL;
        const auto made = make_ref<Session>();
        made->set_errhandler(handler);
        made->start(hints(info));
        *session = new_handle(made);
    });
}

int Session_finalize(MPI_Session* session) {
    if (!session)
        return guarded([&] { required(session, "session"); });
    return guarded(*session, [&](Session& ending) {
        ending.finalize();
        free_handle(ending, *session);
    });
}

int Session_get_info(MPI_Session session, MPI_Info* info) {
    return guarded(session, [&](Session& of) { give_info(info, of.hints()); });
}

int Session_get_num_psets(MPI_Session session, MPI_Info info, int* count) {
    return guarded(session, [&](Session& /*of*/) {
        hints(info);
        required(count, "npset_names") = static_cast<int>(Session::process_set_names.size());
    });
}

int Session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int* capacity, char* name) {
    return guarded(session, [&](Session& /*of*/) {
        hints(info);
        if (n < 0 || n >= std::ssize(Session::process_set_names))
            fail(ErrorClass::arg, "n is {}, but there are {} process sets", n, Session::process_set_names.size());
        offer_text(Session::process_set_names.at(n), name, required(capacity, "pset_len"), "pset_name");
    });
}

int Session_get_pset_info(MPI_Session session, const char* name, MPI_Info* info) {
    return guarded(session, [&](Session& /*of*/) {
        give_info(info, {{"mpi_size", std::to_string(process_set(name)->size())}});
    });
}

int Group_from_session_pset(MPI_Session session, const char* name, MPI_Group* group) {
    return guarded(session, [&](Session& of) {
        required(group, "newgroup") = MPI_GROUP_NULL;
        give_group(group, process_set(name), &of);
    });
}

} // namespace tutti::c
