#pragma once

#include "transport/packet.hpp"
#include "transport/registration.hpp"

#include <system_error>

namespace tutti::transport {

/// The answer to an operation that is posted.
enum class Posted : std::uint8_t {
    done,
    pending,     ///< its Completion will be told, once
    retry,       ///< nothing has been done; post it again after a poll
    unsupported, ///< not for this peer or this memory, and it may have been done in part; use packets instead
};

/// Is told of a pending operation's end, in any order, in the midst of a poll. It must not post or wait.
class Completion {
public:
    /// The error is std::errc::operation_canceled if the peer is lost.
    virtual void completed(std::error_code error) = 0;

protected:
    ~Completion() = default;
};

enum class Haste : std::uint8_t {
    now,
    may_wait, ///< for others to join it, but no longer than the next poll
};

struct Capabilities {
    /// The most that one send takes, and one loan; 0 if there are no loans.
    Count largest_packet = 0;
    Count largest_loan = 0;
    /// Whether a loan and a landing place may lie in a GPU's device memory.
    bool takes_device_memory = false;

    bool can_put = false;
    bool can_get = false;
    /// They are atomic against each other, but not against the target's processors.
    bool has_atomics = false;
    /// Whether puts and gets take no processor's time. If not, they are slower than packets that both sides copy.
    bool is_offloaded = false;
    /// A shorter put or get costs more than a packet, or may tear a word.
    Count least_access = 0;
    Count largest_access = 0;
    /// Up to this size a put or get needs no registration of its local memory.
    Count largest_unregistered = 0;
};

/// An access to one aligned word of 64 bits. These three are all that InfiniBand has.
struct Atomic {
    enum class Kind : std::uint8_t {
        read, ///< never writes, so the word may be one that the target's processors update
        add,
        compare_and_swap,
    };

    Kind kind = Kind::read;
    std::uint64_t operand = 0;
    std::uint64_t expected = 0;
    /// Receives the old value, unless it is null. It needs no registration.
    void* result = nullptr;
};

/// The way to one process. It connects on first use, and answers "retry" until then.
class Endpoint {
public:
    const Capabilities& capabilities() const { return *capabilities_; }

    // Packets arrive in the order sent, and are never pending.

    /// If not, a send would have to be retried, so its payload is not worth packing.
    virtual bool has_room() = 0;
    /// The payload may be reused at once.
    virtual Posted send(Header header, std::span<const std::byte> payload, Haste haste) = 0;
    /// The payload is not copied, and must stay as it is until there is room again.
    virtual Posted lend(Header /*header*/, std::span<const std::byte> /*payload*/) { return Posted::unsupported; }

    // These need nothing of the target's program. They keep no order with packets or with each other, except that an
    // atomic read follows earlier atomics. A completion says only that the local memory, which must lie in `local`, is
    // free or filled.

    virtual Posted put(std::span<const std::byte> /*from*/, const Registration& /*local*/, RemoteAddress /*to*/,
                       Completion& /*completion*/) {
        return Posted::unsupported;
    }
    virtual Posted get(std::span<std::byte> /*to*/, const Registration& /*local*/, RemoteAddress /*from*/,
                       Completion& /*completion*/) {
        return Posted::unsupported;
    }
    /// An endpoint supports all atomics or none. That to this process itself supports them if memory has been
    /// registered for them.
    virtual Posted atomic(const Atomic& /*atomic*/, RemoteAddress /*word*/, Completion& /*completion*/) {
        return Posted::unsupported;
    }
    /// Completes once the puts and atomics that were posted before it have taken effect.
    virtual Posted flush(Completion& /*completion*/) { return Posted::done; }

protected:
    /// They must outlive it.
    explicit Endpoint(const Capabilities& capabilities) : capabilities_(&capabilities) {}
    ~Endpoint() = default;

    const Capabilities* capabilities_;
};

} // namespace tutti::transport
