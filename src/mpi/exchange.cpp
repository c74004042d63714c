#include "mpi/exchange.hpp"

#include "mpi/account.hpp"

namespace tutti::mpi {
namespace {

/// The send and the receive go on side by side, from a copy of the data if they share a buffer.
engine::Task overlap(Communicator& on, Outbound message, Inbound wanted, Buffers buffers, Status& status) {
    const Ref sent_layout(message.buffer.type);
    const Ref received_layout(wanted.buffer.type);
    std::optional<datatype::Scratch> copy;
    if (buffers == Buffers::shared) {
        copy.emplace(message.buffer.bytes(), datatype::byte_type());
        datatype::copy(message.buffer, copy->buffer());
        message.buffer = copy->buffer();
    }
    engine::Receive in;
    engine::Send out;
    begin_send(out, on, message, SendMode::standard);
    begin_receive(in, on, wanted);
    co_await out;
    co_await in;
    report_receive(in, on, wanted, status);
}

} // namespace

void exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers, Status& status) {
    if (try_send_at_once(on, message, SendMode::standard))
        return receive(on, wanted, status);
    const engine::Awaiting awaiting(
        [&] { return account_of_receive(on, wanted.rank, wanted.tag) + account_of_send(on, message); });
    engine::run(overlap(on, message, wanted, buffers, status));
}

Ref<Request> start_exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers) {
    return make_task_request(&on, Persistence::once, [&on, message, wanted, buffers](Status& status) {
        return overlap(on, message, wanted, buffers, status);
    });
}

} // namespace tutti::mpi
