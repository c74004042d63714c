#pragma once

#include "launcher/server.hpp"
#include "launcher/watchdog.hpp"

namespace tutti::launcher {

/// The launcher's parts, and the one loop that drives them.
class Launcher {
public:
    explicit Launcher(os::Descriptor signals) : signals_(std::move(signals)) {}
    /// However the launcher comes to end, nothing that it started is left.
    ~Launcher() { os::kill_children(); }

    Supervisor& supervisor() { return supervisor_; }
    Watchdog& watchdog() { return watchdog_; }
    /// Serves until every job has ended and its output has been passed on. Returns the exit status.
    int run();

private:
    void serve_while(const std::function<bool()>& condition, os::Deadline deadline = os::never);
    void read_signals();

    os::Descriptor signals_;
    bool was_interrupted_ = false;
    EventLoop loop_;
    Output output_;
    registry::Replica replica_{[this](std::uint64_t client, const auto& message) { server_.send(client, message); }};
    Supervisor supervisor_{loop_, output_, replica_};
    Server server_{supervisor_, replica_};
    Watchdog watchdog_{loop_, supervisor_};
};

} // namespace tutti::launcher
