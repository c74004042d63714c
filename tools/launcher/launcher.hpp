#pragma once

#include "launcher/desk.hpp"
#include "launcher/neighbours.hpp"
#include "launcher/server.hpp"
#include "launcher/suspension.hpp"
#include "launcher/watchdog.hpp"

namespace tutti::launcher {

/// The parts of a station, be it mpiexec or a daemon, and the one loop that drives them.
class Launcher {
public:
    /// A daemon's ends of the pipes that it has for standard input, output and error.
    using StandardStreams = std::array<os::Descriptor, 3>;

    /// The head.
    explicit Launcher(os::Descriptor signals);
    /// A daemon.
    Launcher(os::Descriptor signals, const Welcome& self, Link parent, StandardStreams streams);
    /// However the launcher comes to end, nothing that it started is left.
    ~Launcher() { os::kill_children(); }

    Node& node() { return node_; }
    Neighbours& neighbours() { return neighbours_; }
    /// For the head.
    Supervisor& supervisor() { return head_->supervisor; }
    Watchdog& watchdog() { return head_->watchdog; }
    /// Serves until every job has ended and its output has been passed on. Returns the exit status.
    int run();

private:
    struct Head {
        explicit Head(Launcher& launcher);

        registry::Replica replica;
        Supervisor supervisor;
        Desk desk;
        Watchdog watchdog;
        /// Set up with the first daemon.
        std::optional<Suspension> suspension;
    };

    Launcher(os::Descriptor signals, const Welcome& self, std::optional<Link> parent);
    void dismiss_daemons();
    void flush_output(bool may_have_filters);
    void take_leave();
    void serve_while(const std::function<bool()>& condition, os::Deadline deadline = os::never);
    void watch_for_head();
    void settle();
    bool deliver_letters();
    void deliver(const Letter& letter);
    void read_signals();

    os::Descriptor signals_;
    os::Descriptor input_;
    bool was_interrupted_ = false;
    /// The launcher's exit status, once the head has said that all jobs are over.
    std::optional<int> dismissal_;
    EventLoop loop_;
    Output output_;
    Neighbours neighbours_;
    bootstrap::Branch branch_;
    Streams streams_{branch_, output_};
    Node node_;
    Server server_{branch_, node_, streams_};
    CensusTaker census_{branch_, [this](const Inquiry& inquiry) { return node_.count(inquiry); },
                        [this](Station child) { return neighbours_.is_up(child); }};
    std::unique_ptr<Head> head_;
};

} // namespace tutti::launcher
