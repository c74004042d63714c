#pragma once

#include "launcher/daemon/neighbours.hpp"
#include "launcher/daemon/profiler_link.hpp"
#include "launcher/daemon/request_dispatcher.hpp"
#include "launcher/daemon/server.hpp"
#include "launcher/stdio/output_relay.hpp"
#include "launcher/supervision/leftovers.hpp"
#include "launcher/supervision/suspension.hpp"
#include "launcher/supervision/watchdog.hpp"

namespace tutti::launcher {

/// The parts of a daemon, mpiexec included, and the one loop that drives them.
class Launcher {
public:
    /// The root.
    explicit Launcher(os::Descriptor signals);
    /// A daemon. `input` leads to its own standard input.
    Launcher(os::Descriptor signals, const Welcome& self, DaemonLink parent, os::Descriptor input);
    /// However the launcher comes to end, nothing that it started is left.
    ~Launcher() { os::kill_children(); }

    Output& output() { return output_; }
    Node& node() { return node_; }
    Neighbours& neighbours() { return neighbours_; }
    /// For the root.
    Supervisor& supervisor() { return root_->supervisor; }
    RecordKeeper& records() { return root_->records; }
    Watchdog& watchdog() { return root_->watchdog; }
    /// Serves until every job has ended and its output has been passed on. Returns the exit status.
    int run();

private:
    struct Root {
        explicit Root(Launcher& launcher);

        registry::Replica replica;
        Supervisor supervisor;
        RecordKeeper records;
        RequestDispatcher dispatcher;
        Watchdog watchdog;
        /// Set up with the first daemon.
        std::optional<Suspension> suspension;
    };

    Launcher(os::Descriptor signals, const Welcome& self, std::optional<DaemonLink> parent);
    void wind_down();
    void await_profiler();
    void await_leftovers(Leftovers& leftovers);
    JobEnd job_end() const;
    void wait_while(const std::function<bool()>& condition, std::chrono::milliseconds after_interrupt);
    void update_dismissal();
    void serve_while(const std::function<bool()>& condition, os::Deadline deadline = os::never);
    void watch_for_root();
    void settle();
    bool deliver_messages();
    void deliver(const ControlMessage& message);
    void read_signals();

    os::Descriptor signals_;
    os::Descriptor input_;
    bool was_interrupted_ = false;
    std::optional<Dismissal> dismissal_;
    EventLoop loop_;
    Output output_;
    Neighbours neighbours_;
    runtime::Branch branch_;
    OutputRelay relay_{branch_, output_};
    Streams streams_{branch_};
    ProfilerLink profiler_;
    Node node_;
    Server server_{branch_, node_, streams_};
    CensusTaker census_{
        branch_,
        [this](const Inquiry& inquiry, CensusTaker::Handler handler) { node_.count(inquiry, std::move(handler)); },
        [this](DaemonId child) { return neighbours_.is_up(child); }};
    std::unique_ptr<Root> root_;
};

} // namespace tutti::launcher
