#pragma once

#include "base/wire.hpp"
#include "registry/message_stream.hpp"

#include <poll.h>

namespace tutti::profiler {

/// What passes between the profilers of neighbouring nodes, and so what the body holds.
enum class Topic : std::uint8_t {
    welcome, ///< Terms, from the parent.
    ping,    ///< A reading of the child's unset clock.
    pong,    ///< The same, and the parent's time and error.
    inquiry, ///< An Inquiry, which a Survey answers.
    survey,
    briefing, ///< A Summary answers it.
    summary,
    trace, ///< A TraceBatch, on its way to the root.
};

struct Terms {
    /// Analysers for each million threads.
    std::int32_t ratio = 0;
    bool is_traced = false;

    static auto wire(auto& self) { return std::tie(self.ratio, self.is_traced); }
};

struct Inquiry {
    /// Whether all jobs are over.
    bool is_last = false;
    /// The seconds for which to wait for each of a child's answers.
    std::int32_t patience = 120;

    static auto wire(auto& self) { return std::tie(self.is_last, self.patience); }
};

struct LinkMessage {
    Topic topic{};
    std::string body;
};

/// One end. It never blocks.
class Link {
public:
    explicit Link(os::Descriptor socket) : stream_(std::move(socket)) {}

    bool is_open() const { return stream_.is_open(); }
    bool has_backlog() const { return stream_.backlog() > 0; }
    pollfd interest() const {
        return {stream_.socket().get(), has_backlog() ? short{POLLIN | POLLOUT} : short{POLLIN}};
    }

    void send(Topic topic, std::string body) {
        stream_.queue({registry::Verb::event, static_cast<std::uint64_t>(topic), std::move(body)});
        stream_.flush();
    }
    void flush() { stream_.flush(); }
    void fill() { stream_.fill(); }
    std::optional<LinkMessage> take() {
        std::optional<registry::Message> message = stream_.take();
        return message ? std::optional<LinkMessage>({static_cast<Topic>(message->ticket), std::move(message->body)})
                       : std::nullopt;
    }

private:
    registry::MessageStream stream_;
};

} // namespace tutti::profiler
