#include "launcher/supervision/suspension.hpp"

#include <sys/signalfd.h>

namespace tutti::launcher {

Suspension::Suspension(std::function<void(int signal)> announce) : announce_(std::move(announce)) {
    ::sigaddset(&signal_, SIGTSTP);
    ::sigprocmask(SIG_BLOCK, &signal_, nullptr);
    pending_ = os::Descriptor::checked(::signalfd(-1, &signal_, SFD_CLOEXEC), "watch for signals");
}

void Suspension::watch(EventLoop& loop) {
    loop.watch(pending_.get(), POLLIN, [this] { suspend(); });
}

/// The signal is never read, but left pending until it is let through. So a SIGCONT that comes meanwhile cancels it.
void Suspension::suspend() {
    announce_(SIGSTOP);
    ::sigprocmask(SIG_UNBLOCK, &signal_, nullptr);
    ::sigprocmask(SIG_BLOCK, &signal_, nullptr);
    announce_(SIGCONT);
}

} // namespace tutti::launcher
