#pragma once

#include "engine/protocol/send.hpp"
#include "mpi/check/point_to_point.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/request.hpp"

namespace tutti::mpi {

using datatype::Buffer;

/// A ready send is a standard one.
enum class SendMode : std::uint8_t {
    standard,
    synchronous,
    buffered,
    unbuffered, ///< a standard send that waits for its receive, since it is checked or shuffled
};

/// What to send, and to whom. `rank` may be proc_null.
struct Outbound {
    Buffer buffer;
    int rank = proc_null;
    int tag = 0;
};

/// The `digest` of a message reaches its receiver in the envelope.
void send_and_wait(Communicator& on, const Outbound& message, SendMode mode, std::uint16_t digest = 0);
Ref<Request> make_send_request(Communicator& on, const Outbound& message, SendMode mode, Persistence persistence,
                               std::uint16_t digest = 0);

/// The message's rank must be direct.
[[gnu::always_inline]] inline bool try_send_at_once(Communicator& on, const Outbound& message, SendMode mode,
                                                    engine::Haste haste = engine::Haste::now) {
    if (mode != SendMode::standard || on.context().is_revoked())
        return false;
    engine::MatchQueues& to = on.queues(message.rank);
    return on.barrier_order().has_told(to) && engine::try_send_at_once(to, message.tag, message.buffer, 0, haste);
}

[[gnu::always_inline]] inline void send(Communicator& on, const Outbound& message, SendMode mode) {
    if (on.is_direct(message.rank)) [[likely]] {
        if (!try_send_at_once(on, message, mode))
            send_and_wait(on, message, mode);
    } else if (message.rank != proc_null) {
        on.is_checked() ? check::send(on, message, mode) : send_and_wait(on, message, mode);
    } else {
        on.context().require_unrevoked();
    }
}

[[gnu::always_inline]] inline Ref<Request> start_send(Communicator& on, const Outbound& message, SendMode mode) {
    if (!on.is_direct(message.rank)) [[unlikely]] {
        if (on.is_checked())
            return check::request_send(on, message, mode, Persistence::once);
        if (message.rank == proc_null)
            return &Request::already_done(on.channel());
    } else if (try_send_at_once(on, message, mode, engine::Haste::may_wait)) {
        return &Request::already_done(on.channel());
    }
    return make_send_request(on, message, mode, Persistence::once);
}

inline Ref<Request> prepare_send(Communicator& on, const Outbound& message, SendMode mode) {
    return on.is_checked() ? check::request_send(on, message, mode, Persistence::persistent)
                           : make_send_request(on, message, mode, Persistence::persistent);
}

/// Starts `transfer`, or leaves it done if the message has no receiver or has been buffered. A revocation or a failure
/// shows only when it is reported.
void begin_send(engine::Send& transfer, Communicator& on, const Outbound& message, SendMode mode,
                std::uint16_t digest = 0);
/// For a transfer that is done: true if the program has cancelled it. Throws if it has failed.
bool report_send(const engine::Send& transfer, const Communicator& on);

} // namespace tutti::mpi
