#pragma once

#include <sys/types.h>

namespace tutti::stacks {

/// Holds another process's thread still. It sends no signal, so the thread goes on even if this process is killed.
class StoppedThread {
public:
    /// Throws, with words for a report, if the thread cannot be stopped.
    explicit StoppedThread(pid_t thread);
    StoppedThread(const StoppedThread&) = delete;
    StoppedThread& operator=(const StoppedThread&) = delete;
    ~StoppedThread();

private:
    pid_t thread_;
    /// One that was on its way to the thread, and must still reach it.
    long signal_ = 0;
};

} // namespace tutti::stacks
