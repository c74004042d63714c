#include "mpi/p2p/exchange.hpp"

#include "mpi/wait_detail.hpp"

namespace tutti::mpi {
namespace {

engine::Task overlap(Communicator& on, Outbound message, Inbound wanted, Buffers buffers, Status& status) {
    const Ref received_layout(wanted.buffer.type);
    engine::Receive in;
    co_await send_beside(in, on, message, wanted, buffers, SendMode::standard, 0);
    report_receive(in, on, wanted, status);
}

} // namespace

engine::Task send_beside(engine::Receive& in, Communicator& on, Outbound message, Inbound wanted, Buffers buffers,
                         SendMode mode, std::uint16_t digest) {
    const Ref sent_layout(message.buffer.type);
    std::optional<datatype::Scratch> copy;
    if (buffers == Buffers::shared) {
        copy.emplace(message.buffer.bytes(), datatype::byte_type());
        datatype::copy(message.buffer, copy->buffer());
        message.buffer = copy->buffer();
    }
    engine::Send out;
    begin_send(out, on, message, mode, digest);
    begin_receive(in, on, wanted);
    co_await out;
    if (wanted.rank == any_source && engine::survives_failures()) {
        co_await engine::until([&] { return !in.is_unmatched() || stall_of(in, on, wanted); });
        if (in.is_unmatched())
            give_up(in, on, wanted);
    }
    co_await in;
    report_send(out, on);
}

void exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers, Status& status) {
    const bool is_direct = on.is_direct(message.rank);
    if (!is_direct && on.is_checked()) [[unlikely]]
        return check::exchange(on, message, wanted, buffers, status);
    if (is_direct ? try_send_at_once(on, message, SendMode::standard) : message.rank == proc_null)
        return receive(on, wanted, status);
    const engine::Awaiting awaiting(
        [&] { return wait_detail_of_receive(on, wanted.rank, wanted.tag) + wait_detail_of_send(on, message); });
    engine::run(overlap(on, message, wanted, buffers, status));
}

Ref<Request> start_exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers) {
    if (on.is_checked())
        return check::start_exchange(on, message, wanted, buffers);
    return make_task_request(&on, Persistence::once, [&on, message, wanted, buffers](Status& status) {
        return overlap(on, message, wanted, buffers, status);
    });
}

} // namespace tutti::mpi
