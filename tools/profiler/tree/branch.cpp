#include "profiler/tree/branch.hpp"

#include "base/text.hpp"
#include "os/process.hpp"
#include "profiler/tree/clock_sync.hpp"
#include "profiler/tree/node.hpp"
#include "runtime/dynamic/tunnel.hpp"

#include <unistd.h>

#include <deque>

namespace tutti::profiler {
namespace {

using namespace std::chrono_literals;

/// Most round trips of a burst are slowed by something, on a busy node.
constexpr int pings_per_burst = 8;
constexpr auto time_between_bursts = 1s;

/// The link to the parent. It keeps the clock set as it reads.
class Parent {
public:
    Parent(const os::Descriptor& socket, HostClock& clock)
        : input_(socket.duplicate()), output_(socket.duplicate()), sync_(clock) {}

    /// Any thread may call it. It waits, so that a slow root holds a trace back.
    void send(Topic topic, std::string body) {
        const std::lock_guard lock(mutex_);
        for (output_.send(topic, std::move(body)); output_.has_backlog(); output_.flush())
            os::wait_for(output_.interest().fd, POLLOUT, os::never);
    }

    /// The next message that is not for the clock.
    std::optional<LinkMessage> take() {
        if (os::Clock::now() >= next_burst_) {
            next_burst_ = os::never;
            pings_left_ = pings_per_burst;
            ping();
        }
        input_.fill();
        std::optional<LinkMessage> message;
        while ((message = input_.take()) && message->topic == Topic::pong) {
            sync_.take(wire::decode<Pong>(message->body), HostClock::unset_now());
            if (--pings_left_ > 0)
                ping();
            else
                next_burst_ = os::Clock::now() + time_between_bursts;
        }
        return message;
    }

    /// Reads until the first burst is over, and gives what else has come.
    std::deque<LinkMessage> await_time() {
        std::deque<LinkMessage> messages;
        for (;; os::wait_for(input_.interest().fd, POLLIN, os::never)) {
            while (std::optional<LinkMessage> message = take())
                messages.push_back(std::move(*message));
            if (pings_left_ == 0 || !is_open())
                return messages;
        }
    }

    bool is_open() const { return input_.is_open(); }
    pollfd interest() const { return input_.interest(); }
    os::Deadline next_burst() const { return next_burst_; }

private:
    void ping() { send(Topic::ping, wire::encode(HostClock::unset_now())); }

    Link input_;
    std::mutex mutex_;
    Link output_;
    ClockSync sync_;
    int pings_left_ = 0;
    os::Deadline next_burst_;
};

bool is_tunnel_open(const os::Descriptor& socket) {
    runtime::TunnelState state{};
    return ::read(socket.get(), &state, sizeof state) > 0 && state == runtime::TunnelState::open;
}

} // namespace

void serve_node(std::span<const std::string> words) {
    if (words.size() != 4)
        fail(ErrorClass::arg, "that option is for Tutti's own use");
    const auto number = [&](std::size_t place) { return parse_integer<int>(words[place]).value_or(-1); };
    const os::Descriptor socket(number(3));
    if (!is_tunnel_open(socket))
        return;
    os::raise_open_file_limit();
    HostClock clock;
    Parent parent(socket, clock);
    std::deque<LinkMessage> inbox = parent.await_time();
    if (inbox.empty())
        return;
    Node node(number(0), {os::Descriptor(number(1)), os::Descriptor(number(2))},
              wire::decode<Terms>(inbox.front().body), clock,
              [&](const std::string& batch) { parent.send(Topic::trace, batch); });
    for (; parent.is_open(); inbox.clear()) {
        if (inbox.empty())
            node.serve({parent.interest()}, parent.next_burst());
        while (std::optional<LinkMessage> message = parent.take())
            inbox.push_back(std::move(*message));
        for (const auto& [topic, body] : inbox) {
            if (topic == Topic::inquiry)
                parent.send(Topic::survey, wire::encode(node.survey(wire::decode<Inquiry>(body))));
            else if (topic == Topic::briefing)
                parent.send(Topic::summary, wire::encode(node.summarise(wire::decode<Briefing>(body))));
        }
    }
}

} // namespace tutti::profiler
