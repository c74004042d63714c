#pragma once

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/process_name.hpp"
#include "os/descriptor.hpp"

#include <optional>
#include <tuple>

namespace tutti::registry {

inline constexpr std::uint32_t protocol_version = 3;
inline constexpr Count largest_message = 1024 * mib;

/// What a message is, and so what its body holds.
enum class Verb : std::uint8_t {
    reply,
    refusal,  ///< A Refusal, in place of a reply or an event. Under ticket 0 it refuses the connection.
    event,    ///< An Event for the watch that the ticket names.
    hello,    ///< A Hello, first on every connection. It has no reply.
    command,  ///< Operations, answered with the Entries that each found.
    describe, ///< The rest are the launcher's; see runtime/protocol.hpp.
    fetch_arena,
    hold,
    release,
    lifeline,
    abort,
    spawn,
    publish,
    state_query,
    await_finish,
    tunnel,
    open_listener,
    stacks,
    fetch_events,
    resume,
};

struct Message {
    Verb verb{};
    /// Chosen by whoever asks, and repeated in each answer.
    std::uint64_t ticket = 0;
    std::string body;

    static auto wire(auto& self) { return std::tie(self.verb, self.ticket, self.body); }
};

struct Hello {
    std::uint32_t version = protocol_version;
    /// Job 0 for a tool.
    ProcessName process;

    static auto wire(auto& self) { return std::tie(self.version, self.process); }
};

struct Refusal {
    ErrorClass error_class{};
    std::string reason;

    static auto wire(auto& self) { return std::tie(self.error_class, self.reason); }
};

Message refusal_of(std::uint64_t ticket, const Error& error);

/// Whole messages over a local socket, or one way over a non-blocking pipe. It never blocks.
class MessageStream {
public:
    explicit MessageStream(os::Descriptor socket) : socket_(std::move(socket)) {}

    const os::Descriptor& socket() const { return socket_; }
    /// False once the peer has gone. Messages that it sent before can still be taken.
    bool is_open() const { return is_open_; }

    void queue(const Message& message);
    /// Sends `descriptor` no later than the next message.
    void pass(os::Descriptor descriptor) { to_pass_ = std::move(descriptor); }
    /// Sends as much as fits.
    void flush();
    Count backlog() const { return std::ssize(outgoing_) - static_cast<Count>(sent_); }

    /// Reads what has arrived, but not so much that a busy peer could starve others.
    void fill();
    /// The next whole message that has been read. Throws if it claims to be larger than any can be.
    std::optional<Message> take();
    /// What has been read and not taken, for a peer that starts with something else than a message.
    std::string_view unread() const { return std::string_view(incoming_).substr(taken_); }
    void skip(std::size_t bytes) { taken_ += bytes; }
    os::Descriptor take_descriptor() { return std::move(passed_); }

private:
    os::Descriptor socket_;
    os::Descriptor to_pass_;
    os::Descriptor passed_;
    std::string outgoing_;
    std::string incoming_;
    std::size_t sent_ = 0;
    std::size_t taken_ = 0;
    bool is_open_ = true;
};

} // namespace tutti::registry
