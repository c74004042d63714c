#include "mpi/p2p/probe.hpp"
#include "c/p2p/envelope.hpp"
#include "engine/progress/wait.hpp"

namespace tutti::c {
namespace {

using mpi::Blocking;
using mpi::Message;

bool probe(Communicator& on, int source, int tag, Blocking blocking, MPI_Status* status) {
    mpi::Status found;
    const bool is_found = mpi::probe(on, source_peer(on, source), receive_tag(tag), blocking, found);
    if (is_found)
        store(found, status);
    return is_found;
}

bool matched_probe(Communicator& on, int source, int tag, Blocking blocking, MPI_Message& handle, MPI_Status* status) {
    mpi::Status found;
    const Ref<Message> message = mpi::matched_probe(on, source_peer(on, source), receive_tag(tag), blocking, found);
    handle = new_handle(message);
    if (message)
        store(found, status);
    return static_cast<bool>(message);
}

/// Runs `body` on the started receive of a message, and raises errors on the message's communicator.
template <typename Body>
int receive_matched(void* data, Count count, MPI_Datatype type, MPI_Message* handle, Body body) {
    Ref<Communicator> on;
    try {
        auto& message = object<Message>(required(handle, "message"));
        on = message.communicator();
        const Ref<mpi::Request> request = message.start_receive(buffer(data, count, type));
        free_handle(message, *handle);
        body(request);
        return MPI_SUCCESS;
    } catch (const std::exception& error) {
        return raise(error, on.get());
    }
}

} // namespace

int Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
    return guarded(comm, [&](Communicator& on) { probe(on, source, tag, Blocking::yes, status); });
}

int Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
    return guarded(comm,
                   [&](Communicator& on) { required(flag, "flag") = probe(on, source, tag, Blocking::no, status); });
}

int Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
    return guarded(comm, [&](Communicator& on) {
        matched_probe(on, source, tag, Blocking::yes, required(message, "message"), status);
    });
}

int Improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
    return guarded(comm, [&](Communicator& on) {
        int& is_found = required(flag, "flag");
        is_found = matched_probe(on, source, tag, Blocking::no, required(message, "message"), status);
    });
}

int Mrecv(void* data, Count count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
    return receive_matched(data, count, type, message, [&](const Ref<mpi::Request>& request) {
        engine::wait_until([&] { return request->is_done(); });
        with_status(status, [&](mpi::Status& outcome) { request->report(outcome); });
    });
}

int Imrecv(void* data, Count count, MPI_Datatype type, MPI_Message* message, MPI_Request* handle) {
    if (!handle)
        return guarded([&] { required(handle, "request"); });
    return receive_matched(data, count, type, message,
                           [&](const Ref<mpi::Request>& request) { *handle = new_handle(request); });
}

} // namespace tutti::c
