#include "mpi/check/point_to_point.hpp"

#include "base/settings.hpp"
#include "mpi/check/notes.hpp"
#include "mpi/check/watched_request.hpp"
#include "mpi/p2p/exchange.hpp"

namespace tutti::mpi::check {
namespace {

Use use_of(const Outbound& message) {
    return {message.rank == proc_null ? Buffer{} : message.buffer, Access::read};
}

Use use_of(const Inbound& wanted) {
    return {wanted.rank == proc_null ? Buffer{} : wanted.buffer, Access::write};
}

std::uint16_t describe(Communicator& on, const Outbound& message) {
    return message.rank == proc_null ? 0 : describe_to(on.queues(message.rank).peer, Pattern::of(*message.buffer.type));
}

/// A larger standard send waits for its receive in any case.
SendMode strict(SendMode mode, const Outbound& message) {
    const bool may_be_buffered = mode == SendMode::standard && message.buffer.bytes() <= settings().eager_limit;
    return may_be_buffered && !is_suppressed(Finding::buffering, Origin::here()) ? SendMode::unbuffered : mode;
}

void inspect(const engine::Receive& transfer, const Communicator& on, const Inbound& wanted, const Origin& origin) {
    if (wanted.rank == proc_null || transfer.is_cancelled())
        return;
    const engine::Envelope& envelope = transfer.envelope();
    const Description* sent = description_from(envelope.source, envelope.digest);
    if (!sent)
        return;
    const Count bytes = std::min(envelope.bytes, transfer.capacity());
    Pattern pattern = Pattern::of(*wanted.buffer.type);
    if (compare(sent->pattern, pattern, bytes))
        match(envelope.source, *sent,
              {origin, std::move(pattern), wait_detail_of_receive(on, wanted.rank, envelope.tag).arguments}, bytes);
}

/// Both directions of an exchange, as a call gives them.
struct Exchange {
    Communicator& on;
    Outbound message;
    Inbound wanted;
    Buffers buffers;
    Origin origin = Origin::here();
    std::uint16_t digest = describe(on, message);

    std::vector<Use> uses() const {
        if (buffers == Buffers::shared && wanted.rank != proc_null)
            return {use_of(wanted)};
        return {use_of(message), use_of(wanted)};
    }

    engine::Task run(Status& status) const {
        engine::Receive in;
        co_await send_beside(in, on, message, wanted, buffers, strict(SendMode::standard, message), digest);
        inspect(in, on, wanted, origin);
        report_receive(in, on, wanted, status);
    }
};

} // namespace

void send(Communicator& on, const Outbound& message, SendMode mode) {
    const Claims claims(std::array{use_of(message)}, Origin::here());
    send_and_wait(on, message, strict(mode, message), describe(on, message));
}

Ref<Request> request_send(Communicator& on, const Outbound& message, SendMode mode, Persistence persistence) {
    return make_request<WatchedRequest>(
        make_send_request(on, message, strict(mode, message), persistence, describe(on, message)),
        std::vector{use_of(message)});
}

void receive(Communicator& on, const Inbound& wanted, Status& status) {
    const Use use = use_of(wanted);
    const Claims claims({&use, 1}, Origin::here());
    engine::Receive transfer;
    run_receive(transfer, on, wanted);
    inspect(transfer, on, wanted, Origin::here());
    report_receive(transfer, on, wanted, status);
}

Ref<Request> request_receive(Communicator& on, const Inbound& wanted, Persistence persistence) {
    return watch_receive(make_receive_request(on, wanted, persistence), on, wanted);
}

Ref<Request> watch_receive(const Ref<Request>& request, Communicator& on, const Inbound& wanted) {
    return make_request<WatchedRequest>(
        request, std::vector{use_of(wanted)}, [&on, wanted, origin = Origin::here()](const Request& done) {
            inspect(static_cast<const engine::Receive&>(done.activity()), on, wanted, origin);
        });
}

void exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers, Status& status) {
    const Exchange both{on, message, wanted, buffers};
    const Claims claims(both.uses(), both.origin);
    const engine::Awaiting awaiting(
        [&] { return wait_detail_of_receive(on, wanted.rank, wanted.tag) + wait_detail_of_send(on, message); });
    engine::run(both.run(status));
}

Ref<Request> start_exchange(Communicator& on, const Outbound& message, const Inbound& wanted, Buffers buffers) {
    const Exchange both{on, message, wanted, buffers};
    return make_request<WatchedRequest>(
        make_task_request(&on, Persistence::once, [both](Status& status) { return both.run(status); }), both.uses());
}

} // namespace tutti::mpi::check
