#include "stacks/stopped_thread.hpp"

#include "base/error.hpp"
#include "os/descriptor.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <thread>

namespace tutti::stacks {

StoppedThread::StoppedThread(pid_t thread) : thread_(thread) {
    using namespace std::chrono_literals;
    if (::ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0)
        fail(ErrorClass::other, "{}", errno == ESRCH ? "it has ended" : "ptrace is refused, or a debugger has it");
    ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    int status = 0;
    for (const os::Deadline deadline = os::Clock::now() + 1s; ::waitpid(thread, &status, __WALL | WNOHANG) == 0;) {
        if (os::Clock::now() >= deadline)
            fail(ErrorClass::other, "it waits in the kernel, as for a file server");
        std::this_thread::sleep_for(50us);
    }
    if (!WIFSTOPPED(status))
        fail(ErrorClass::other, "it has ended");
    if (status >> 16 != PTRACE_EVENT_STOP)
        signal_ = WSTOPSIG(status);
}

StoppedThread::~StoppedThread() {
    ::ptrace(PTRACE_DETACH, thread_, nullptr, signal_);
}

} // namespace tutti::stacks
