#pragma once

#include "launcher/event_loop.hpp"

#include <csignal>

namespace tutti::launcher {

/// Holds Ctrl-Z back until the launcher has told the other nodes, which the terminal does not reach.
class Suspension {
public:
    /// `announce` gets SIGSTOP before this process stops, and SIGCONT when it goes on.
    explicit Suspension(std::function<void(int signal)> announce);

    void watch(EventLoop& loop);

private:
    void suspend();

    std::function<void(int signal)> announce_;
    sigset_t signal_{};
    os::Descriptor pending_;
};

} // namespace tutti::launcher
