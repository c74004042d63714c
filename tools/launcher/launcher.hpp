#pragma once

#include "launcher/desk.hpp"
#include "launcher/leftovers.hpp"
#include "launcher/neighbours.hpp"
#include "launcher/output_relay.hpp"
#include "launcher/server.hpp"
#include "launcher/suspension.hpp"
#include "launcher/watchdog.hpp"

namespace tutti::launcher {

/// The parts of a station, be it mpiexec or a daemon, and the one loop that drives them.
class Launcher {
public:
    /// The head.
    explicit Launcher(os::Descriptor signals);
    /// A daemon. `input` leads to its own standard input.
    Launcher(os::Descriptor signals, const Welcome& self, Link parent, os::Descriptor input);
    /// However the launcher comes to end, nothing that it started is left.
    ~Launcher() { os::kill_children(); }

    Output& output() { return output_; }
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
    void wind_down();
    void await_leftovers(Leftovers& leftovers);
    JobEnd job_end() const;
    void wait_while(const std::function<bool()>& condition, std::chrono::milliseconds after_interrupt);
    void update_dismissal();
    void serve_while(const std::function<bool()>& condition, os::Deadline deadline = os::never);
    void watch_for_head();
    void settle();
    bool deliver_letters();
    void deliver(const Letter& letter);
    void read_signals();

    os::Descriptor signals_;
    os::Descriptor input_;
    bool was_interrupted_ = false;
    std::optional<Dismissal> dismissal_;
    EventLoop loop_;
    Output output_;
    Neighbours neighbours_;
    bootstrap::Branch branch_;
    OutputRelay relay_{branch_, output_};
    Streams streams_{branch_};
    Node node_;
    Server server_{branch_, node_, streams_};
    CensusTaker census_{branch_, [this](const Inquiry& inquiry) { return node_.count(inquiry); },
                        [this](Station child) { return neighbours_.is_up(child); }};
    std::unique_ptr<Head> head_;
};

} // namespace tutti::launcher
