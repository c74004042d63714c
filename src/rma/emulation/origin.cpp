#include "rma/emulation/origin.hpp"

#include "datatype/serial.hpp"
#include "engine/channel.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"

namespace tutti::rma {
namespace {

using datatype::raw_bytes;

/// Bounds the memory that a long epoch takes at both ends.
constexpr std::uint64_t most_unanswered = 1024;

/// The messages of a request that could not leave as one packet, and what they are read from.
struct PendingPayload : Recycled {
    engine::Send* unfinished() {
        for (engine::Send* send : {&request_send, &type_send, &operand_send})
            if (!send->is_done())
                return send;
        return nullptr;
    }

    std::vector<std::byte> request;
    std::vector<std::byte> type;
    Ref<const Datatype> operand_type;
    engine::Send request_send;
    engine::Send type_send;
    engine::Send operand_send;
};

/// Describes the place as a row of predefined elements, if it is one.
bool describe_as_row(const Place& place, Request& request) {
    const Datatype& type = *place.type;
    const datatype::Element element = type.element().value_or(datatype::Element::byte);
    if (!is_predefined(type) && !(type.is_contiguous(place.count) && type_of(element).is_contiguous(2)))
        return false;
    request.element = element;
    request.offset += type.true_lower_bound();
    return true;
}

} // namespace

/// A request that has not been answered. It destroys itself afterwards.
class EmulatedOrigin::Pending final : public Recycled, private engine::Observer {
public:
    Pending(EmulatedOrigin& origin, const Buffer& result, Completion* completion)
        : origin_(origin), result_type_(result.type), completion_(completion) {
        if (completion)
            completion->begin();
        reply_.start(origin.queues_, tag::reply, result);
        reply_.observe(*this);
    }

    PendingPayload& payload() {
        if (!payload_)
            payload_ = std::make_unique<PendingPayload>();
        return *payload_;
    }

private:
    void finished() override {
        // A network may not yet have noticed that it has done with a long message, though the target has it all.
        engine::Send* send = payload_ ? payload_->unfinished() : nullptr;
        // With no reply, only the sends can tell that the caller's buffer is free.
        if (!(send && reply_.is_cancelled()) && !std::exchange(is_answered_, true))
            take_reply();
        if (send)
            send->observe(*this);
        else
            delete this;
    }

    void take_reply() {
        const bool is_refused =
            reply_.is_cancelled() || reply_.envelope().digest != static_cast<std::uint16_t>(Verdict::done);
        ++origin_.answered_;
        engine::AbsentPeers::count_reply(origin_.queues_.peer);
        if (completion_) {
            completion_->refused = is_refused;
            completion_->finish();
        } else if (is_refused) {
            ++origin_.refusals_;
        }
    }

    EmulatedOrigin& origin_;
    engine::Receive reply_;
    Ref<const Datatype> result_type_;
    Completion* completion_;
    bool is_answered_ = false;
    std::unique_ptr<PendingPayload> payload_;
};

EmulatedOrigin::EmulatedOrigin(engine::MatchQueues& queues, Count& refusals) : queues_(queues), refusals_(refusals) {
    hello_.start(queues, tag::hello, {});
}

[[gnu::always_inline]] inline void EmulatedOrigin::send(const Request& request, const Buffers& buffers,
                                                        Completion* completion, std::vector<std::byte>* type) {
    if (asked_ - answered_ >= most_unanswered) [[unlikely]]
        await(asked_ - most_unanswered / 2);
    queues_.context.require_unrevoked();
    RequestMessage message;
    message.request = request;
    const bool holds_operand = message.holds_operand();
    const Count length = message.length();
    if (const engine::Payload operand(buffers.operand); holds_operand)
        operand.read(0, std::span(message.operand.data(), operand.size()));
    if (buffers.expected)
        std::memcpy(&message.operand[request.bytes], buffers.expected, request.bytes);
    // The request leaves first, so that the rest is done while it travels. No reply is read before this returns.
    const bool has_left = engine::try_send_at_once(queues_, tag::request, {&message, length});

    const bool borrows = buffers.result.count > 0 || !holds_operand;
    Pending& pending = *new Pending(*this, buffers.result, borrows ? completion : nullptr);
    ++asked_;
    queues_.peer.channel().absent_peers().expect_reply(queues_.peer, request.bytes);
    if (borrows)
        last_borrower_ = asked_;
    if (!has_left || type || !holds_operand)
        send_payload(pending, has_left ? nullptr : &message, type, holds_operand ? nullptr : &buffers.operand);
}

void EmulatedOrigin::send_payload(Pending& pending, const RequestMessage* unsent, std::vector<std::byte>* type,
                                  const Buffer* long_operand) {
    PendingPayload& payload = pending.payload();
    const auto send_kept = [&](engine::Send& send, int tag, const std::vector<std::byte>& bytes) {
        send.start(queues_, tag, {bytes.data(), std::ssize(bytes)});
    };
    if (unsent) {
        const auto* bytes = reinterpret_cast<const std::byte*>(unsent);
        payload.request.assign(bytes, bytes + unsent->length());
        send_kept(payload.request_send, tag::request, payload.request);
    }
    if (type) {
        payload.type = std::move(*type);
        send_kept(payload.type_send, tag::attachment, payload.type);
    }
    if (long_operand) {
        payload.operand_type = long_operand->type;
        payload.operand_send.start(queues_, tag::attachment, *long_operand);
        payload.operand_send.overlap();
    }
}

void EmulatedOrigin::access(Request request, const Place& place, const Buffers& buffers, Completion* completion) {
    request.offset = place.offset;
    std::vector<std::byte> type;
    if (!describe_as_row(place, request)) {
        type = serialise(*place.type);
        request.type_bytes = checked_cast<std::uint32_t>(type.size());
    }
    send(request, buffers, completion, type.empty() ? nullptr : &type);
}

void EmulatedOrigin::put(const void* from, const Run& to) {
    send({.offset = to.offset, .bytes = to.bytes, .verb = Verb::put, .operation = Operation::replace},
         {raw_bytes(from, to.bytes), {}});
}

void EmulatedOrigin::get(void* to, const Run& from) {
    send({.offset = from.offset, .bytes = from.bytes, .verb = Verb::get}, {{}, raw_bytes(to, from.bytes)});
}

void EmulatedOrigin::fetch_and_update(Operation operation, datatype::Element element, const void* operand, void* result,
                                      const Run& at) {
    send({.offset = at.offset,
          .bytes = at.bytes,
          .verb = Verb::fetch_and_update,
          .operation = operation,
          .element = element},
         {raw_bytes(operand, at.bytes), raw_bytes(result, at.bytes)});
}

void EmulatedOrigin::put(const Buffer& from, const Place& to, Completion* completion) {
    access({.bytes = from.bytes(), .verb = Verb::put, .operation = Operation::replace}, to, {from, {}}, completion);
}

void EmulatedOrigin::get(const Buffer& to, const Place& from, Completion* completion) {
    access({.bytes = from.bytes(), .verb = Verb::get}, from, {{}, to}, completion);
}

void EmulatedOrigin::update(const Update& update, const Place& at, Completion* completion) {
    Request request{.bytes = update.bytes, .verb = Verb::update, .operation = update.reduction.operation()};
    if (update.result.count > 0)
        request.verb = update.expected ? Verb::compare_and_swap : Verb::fetch_and_update;
    access(request, at, {update.operand, update.result, update.expected}, completion);
}

void EmulatedOrigin::lock(LockMode mode, Nesting nesting) {
    holds_lock_ = true;
    send({.verb = mode == LockMode::shared ? Verb::lock_shared : Verb::lock, .nesting = nesting}, {});
    lock_request_ = asked_;
}

void EmulatedOrigin::unlock() {
    holds_lock_ = false;
    send({.verb = Verb::unlock}, {});
}

void EmulatedOrigin::await(std::uint64_t replies) const {
    engine::wait_until([&] { return answered_ >= replies; });
    if (queues_.context.is_revoked()) [[unlikely]] {
        wait_for_end();
        queues_.context.require_unrevoked();
    }
}

void EmulatedOrigin::wait_for_end() const {
    engine::wait_until([&] { return answered_ == asked_ && hello_.is_done(); });
}

} // namespace tutti::rma
