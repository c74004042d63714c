#pragma once

#include "launcher/daemon/reports.hpp"
#include "launcher/event_loop.hpp"

namespace tutti::launcher {

/// Control messages to and from a neighbouring daemon, over a socket or a pair of pipes. A daemon speaks first, with a
/// greeting that holds its version. What a login script prints ahead of that is set aside.
class DaemonLink {
public:
    enum class End : std::uint8_t { parent, daemon };

    DaemonLink(End own_end, os::Descriptor input, os::Descriptor output);

    /// Whether the greeting is past. Control messages wait until then.
    bool is_up() const { return is_up_; }
    bool is_open() const { return input_.is_open(); }
    bool has_backlog() const { return output_.backlog() > 0; }
    /// What came in place of the greeting, or ahead of it.
    std::string_view noise() const { return is_up_ ? std::string_view() : input_.unread(); }

    void send(const ControlMessage& message);
    void flush();
    void watch(EventLoop& loop);
    /// The next control message that has arrived. Throws if what arrives is not from this version of Tutti.
    std::optional<ControlMessage> take();
    /// The same, but it waits. Throws if the link closes.
    ControlMessage await();

    /// Sends a sign of life. Returns how often it has been called since the neighbour's last one, which is a better
    /// measure than the clock where this process itself has been held up.
    int beat();
    /// For a daemon: whether the connection to its parent's host has had no answer for that long. A parent that has
    /// merely been stopped is as silent as one that is cut off, but its kernel still answers.
    bool is_cut_off(std::chrono::seconds limit) const;

private:
    void read();
    void find_greeting();

    registry::MessageStream input_;
    registry::MessageStream output_;
    bool is_up_;
    int silent_beats_ = 0;
    /// Whether the neighbour has said that the job is suspended, and so may be silent for any time.
    bool is_suspended_ = false;
};

} // namespace tutti::launcher
