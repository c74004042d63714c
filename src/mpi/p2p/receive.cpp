#include "mpi/p2p/receive.hpp"

#include "engine/liveness.hpp"
#include "engine/progress/wait.hpp"
#include "mpi/p2p/receive_request.hpp"
#include "mpi/wait_detail.hpp"

namespace tutti::mpi {

void give_up(engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    transfer.lose(*stall_of(transfer, on, wanted));
}

void check_short_message(const Buffer& buffer, const Status& status) {
    if (status.bytes < buffer.bytes() && !buffer.type->is_one_run(buffer.count) &&
        !buffer.type->signature().basics_in(status.bytes))
        fail(ErrorClass::type,
             "the message from rank {} with tag {} has {} bytes, which end inside an element of the "
             "receive's datatype",
             status.source, status.tag, status.bytes);
}

[[gnu::noinline]] void report_receive(const engine::Receive& transfer, const Communicator& on, const Inbound& wanted,
                                      Status& status) {
    const int rank = wanted.rank;
    if (rank == proc_null) {
        status = from_proc_null;
    } else if (transfer.is_cancelled()) {
        on.context().require_unrevoked();
        if (const ProcessName sender = transfer.envelope().source; transfer.has_lost_sender()) {
            status.source = on.remote()->rank_of(sender);
            engine::fail_for_dead_process(sender);
        }
        status = {.cancelled = true};
    } else {
        const engine::Envelope& envelope = transfer.envelope();
        status = {rank == any_source ? on.remote()->rank_of(envelope.source) : rank, envelope.tag,
                  std::min(envelope.bytes, transfer.capacity())};
        if (transfer.is_truncated())
            fail(ErrorClass::truncate, "the message from rank {} with tag {} has {} bytes, but the buffer holds {}",
                 status.source, status.tag, envelope.bytes, transfer.capacity());
        if (!wanted.buffer.is_contiguous()) [[unlikely]]
            check_short_message(wanted.buffer, status);
    }
}

void run_receive(engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    begin_receive(transfer, on, wanted);
    const engine::Awaiting awaiting([&] { return wait_detail_of_receive(on, wanted.rank, wanted.tag); });
    engine::wait_until([&] { return transfer.is_done() || stall_of(transfer, on, wanted); });
    if (!transfer.is_done()) [[unlikely]]
        give_up(transfer, on, wanted);
}

void receive_and_wait(Communicator& on, const Inbound& wanted, Status& status) {
    const Ref layout(wanted.buffer.type); // another thread may free the type meanwhile
    engine::Receive transfer;
    run_receive(transfer, on, wanted);
    report_receive(transfer, on, wanted, status);
}

WaitDetail ReceiveRequest::wait_detail() const {
    return labelled("receive", wait_detail_of_receive(communicator(), wanted_.rank, wanted_.tag));
}

Ref<Request> make_receive_request(Communicator& on, const Inbound& wanted, Persistence persistence) {
    return make_request<ReceiveRequest>(on, wanted, persistence);
}

} // namespace tutti::mpi
