#include "rma/native_origin.hpp"

#include "engine/progress/wait.hpp"

#include <algorithm>

namespace tutti::rma {

using transport::Posted;

NativeOrigin::Operation::Operation(NativeOrigin& origin) : origin(origin), number(++origin.posted_) {
    origin.pending_.push_back(*this);
}

template <typename Post>
bool NativeOrigin::Operation::post(Post once) {
    Posted answer{};
    engine::wait_until([&] {
        answer = origin.target_.is_lost() ? Posted::unsupported : once();
        return answer != Posted::retry;
    });
    unfinished += answer == Posted::pending;
    return answer != Posted::unsupported;
}

void NativeOrigin::Operation::completed(std::error_code error) {
    // The loss of a member breaks the region, which its calls report. No call could report anything else in time.
    if (error && error != std::errc::operation_canceled)
        fail(ErrorClass::other, "a one-sided operation on rank {} has failed: {}", origin.target_.name().rank,
             error.message());
    if (error && completion)
        completion->refused = true;
    if (--unfinished > 0)
        return;
    rma::Completion* caller = completion;
    origin.pending_.erase(*this);
    delete this;
    if (caller)
        caller->finish();
}

void NativeOrigin::Operation::hand_to(rma::Completion* caller) {
    if (caller && unfinished > 1) {
        completion = caller;
        caller->begin();
    }
    completed({});
}

transport::RemoteAddress NativeOrigin::address_of(Count offset, Count bytes) const {
    for (const Exposure& each : exposures_) {
        const transport::RemoteAddress start = target_.is_on_network() ? each.on_network : each.on_node;
        if (start && offset >= each.offset && bytes <= each.bytes - (offset - each.offset))
            return start + (offset - each.offset);
    }
    return {};
}

bool NativeOrigin::try_put(const void* from, const Run& to, Completion* completion) {
    return target_.endpoint().capabilities().can_put &&
           try_copy(std::span(datatype::displace(from, 0), to.bytes), to.offset, true, completion);
}

bool NativeOrigin::try_get(void* to, const Run& from, Completion* completion) {
    return target_.endpoint().capabilities().can_get &&
           try_copy(std::span(datatype::displace(to, 0), from.bytes), from.offset, false, completion);
}

bool NativeOrigin::try_copy(std::span<std::byte> local, Count offset, bool is_put, Completion* completion) {
    using enum transport::Access;
    const transport::RemoteAddress remote = address_of(offset, std::ssize(local));
    transport::Registration registration =
        remote ? target_.transport().register_memory(local, is_put ? read : read_and_write) : transport::Registration{};
    if (!registration)
        return false;
    transport::Endpoint& endpoint = target_.endpoint();
    auto& operation = *new Operation(*this);
    operation.local = std::move(registration);
    bool is_supported = true;
    for (Count done = 0, bytes = 0; is_supported && done < std::ssize(local); done += bytes) {
        bytes = std::min(endpoint.capabilities().largest_access, std::ssize(local) - done);
        const std::span piece = local.subspan(done, bytes);
        is_supported = operation.post([&] {
            return is_put ? endpoint.put(piece, operation.local, remote + done, operation)
                          : endpoint.get(piece, operation.local, remote + done, operation);
        });
    }
    has_unflushed_writes_ |= is_put;
    operation.hand_to(is_supported ? completion : nullptr);
    // The pieces that were posted must be over before the caller repeats them.
    if (!is_supported) {
        start_flush();
        wait();
    }
    return is_supported;
}

bool NativeOrigin::try_atomic(const transport::Atomic& atomic, Count offset, Completion* completion) {
    const transport::RemoteAddress word = address_of(offset, atomic.bytes);
    if (!word || !target_.endpoint().capabilities().has_atomics)
        return false;
    auto& operation = *new Operation(*this);
    const bool is_supported = operation.post([&] { return target_.endpoint().atomic(atomic, word, operation); });
    has_unflushed_writes_ |= is_supported && atomic.operation != datatype::Operation::no_op;
    operation.hand_to(atomic.result ? completion : nullptr);
    return is_supported;
}

void NativeOrigin::post_flush() {
    has_unflushed_writes_ = false;
    auto& operation = *new Operation(*this);
    operation.post([&] { return target_.endpoint().flush(operation); });
    operation.hand_to(nullptr);
}

void NativeOrigin::wait_for(std::uint64_t last) const {
    engine::wait_until([&] { return pending_.empty() || pending_.front()->number > last; });
}

} // namespace tutti::rma
