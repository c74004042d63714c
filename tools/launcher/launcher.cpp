#include "launcher/launcher.hpp"

#include "launcher/keeper.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

namespace tutti::launcher {

using namespace std::chrono_literals;

int Launcher::run() {
    serve_while([this] { return supervisor_.has_jobs(); });
    // A process that a rank left behind may be a filter, such as tee, that is still passing its output on.
    if (supervisor_.exit_status() == 0 && os::has_children())
        serve_while([this] { return output_.has_writers(); }, os::Clock::now() + 500ms);
    os::kill_children();
    output_.close_all();
    serve_while([this] { return !output_.is_flushed() && !was_interrupted_; });
    // After an interrupt, a reader that has stalled is not waited for.
    serve_while([this] { return !output_.is_flushed(); }, os::Clock::now() + 500ms);
    return supervisor_.exit_status() == 0 && output_.has_failed() ? 1 : supervisor_.exit_status();
}

void Launcher::serve_while(const std::function<bool()>& condition, os::Deadline deadline) {
    for (;;) {
        supervisor_.retire_jobs();
        server_.settle();
        if (!condition() || os::Clock::now() >= deadline)
            return;
        loop_.watch(signals_.get(), POLLIN, [this] { read_signals(); });
        server_.watch(loop_);
        output_.watch(loop_);
        loop_.wake_by(deadline);
        loop_.turn();
    }
}

void Launcher::read_signals() {
    // Children are reaped last, so that ranks that die of the user's Ctrl-C are not blamed for it.
    for (signalfd_siginfo info{}; ::read(signals_.get(), &info, sizeof info) > 0;) {
        const auto signal = static_cast<int>(info.ssi_signo);
        if (signal == keeper_died) {
            os::kill_children();
            ::_exit(1);
        }
        if (signal == SIGUSR1 || signal == SIGUSR2) {
            supervisor_.for_each_job([signal](HostedJob& job) {
                if (!job.is_singleton())
                    job.send_signal(signal);
            });
        } else if (signal != SIGCHLD && signal != SIGPIPE && signal != SIGXFSZ) {
            supervisor_.interrupt(signal);
            was_interrupted_ = true;
        }
    }
    supervisor_.reap_children();
}

} // namespace tutti::launcher
