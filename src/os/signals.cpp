#include "os/signals.hpp"

#include <algorithm>
#include <array>
#include <csignal>

namespace tutti::os {

bool handles_asynchronous_signals() {
    constexpr std::array faults{SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
    for (int number = 1; number <= SIGRTMAX; ++number) {
        struct sigaction action {};
        if (std::ranges::count(faults, number) == 0 && ::sigaction(number, nullptr, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

} // namespace tutti::os
