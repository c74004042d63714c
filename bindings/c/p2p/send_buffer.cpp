#include "c/p2p/envelope.hpp"
#include "mpi/request.hpp"

namespace tutti::c {
namespace {

using mpi::SendBuffer;
using mpi::Session;

void attach(SendBuffer& to, void* address, Count bytes) {
    if (address == MPI_BUFFER_AUTOMATIC) {
        to.attach({address, 0, true});
        return;
    }
    if (non_negative(bytes, "size", ErrorClass::arg) > 0 && !address)
        fail(ErrorClass::buffer, "buffer is a null pointer, but size is {}", bytes);
    to.attach({address, bytes, false});
}

void detach(SendBuffer& from, void* address_out, CountOut bytes) {
    void*& address = required(static_cast<void**>(address_out), "buffer_addr");
    required(bytes, "size");
    const SendBuffer::Room room = from.detach();
    address = room.address;
    bytes.set(room.bytes);
}

/// The request keeps `owner` alive, and with it the buffer.
void start_flush(SendBuffer& buffer, mpi::ErrorSink* owner, MPI_Request* request) {
    MPI_Request& handle = required(request, "request");
    handle = new_handle(
        mpi::make_task_request(owner, mpi::Persistence::once, [&buffer](mpi::Status&) { return buffer.flush(); }));
}

} // namespace

int Buffer_attach(void* address, Count size) {
    return guarded([&] { attach(SendBuffer::of_process(), address, size); });
}

int Buffer_detach(void* address, CountOut size) {
    return guarded([&] { detach(SendBuffer::of_process(), address, size); });
}

int Buffer_flush() {
    return guarded([] { engine::run(SendBuffer::of_process().flush()); });
}

int Buffer_iflush(MPI_Request* request) {
    return guarded([&] { start_flush(SendBuffer::of_process(), nullptr, request); });
}

int Comm_attach_buffer(MPI_Comm comm, void* address, Count size) {
    return guarded(comm, [&](Communicator& owner) { attach(owner.send_buffer(), address, size); });
}

int Comm_detach_buffer(MPI_Comm comm, void* address, CountOut size) {
    return guarded(comm, [&](Communicator& owner) { detach(owner.send_buffer(), address, size); });
}

int Comm_flush_buffer(MPI_Comm comm) {
    return guarded(comm, [](Communicator& owner) { engine::run(owner.send_buffer().flush()); });
}

int Comm_iflush_buffer(MPI_Comm comm, MPI_Request* request) {
    return guarded(comm, [&](Communicator& owner) { start_flush(owner.send_buffer(), &owner, request); });
}

int Session_attach_buffer(MPI_Session session, void* address, Count size) {
    return guarded(session, [&](Session& owner) { attach(owner.send_buffer(), address, size); });
}

int Session_detach_buffer(MPI_Session session, void* address, CountOut size) {
    return guarded(session, [&](Session& owner) { detach(owner.send_buffer(), address, size); });
}

int Session_flush_buffer(MPI_Session session) {
    return guarded(session, [](Session& owner) { engine::run(owner.send_buffer().flush()); });
}

int Session_iflush_buffer(MPI_Session session, MPI_Request* request) {
    return guarded(session, [&](Session& owner) { start_flush(owner.send_buffer(), &owner, request); });
}

} // namespace tutti::c
