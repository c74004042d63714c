#pragma once

#include "base/numbers.hpp"

#include <utility>

// Overlap of communication with computation.
//
// A nonblocking call that leaves much to do is an errand. A process with errands says so in its doorbell, and has a
// thread that runs progress when the program does not. That thread takes time from the computation, so it is woken
// only when that pays: by a peer of the node that has sent the process something and has since been idle. For the
// rest, such as packets from a network, it looks every few milliseconds.
namespace tutti::engine {

/// A message of up to this size takes less time than waking a thread does.
inline constexpr Count errand_bytes = 64 * kib;

/// Part of a request. It lasts from the call that starts the operation to the one that completes it.
class Errand {
public:
    Errand() = default;
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    ~Errand() { end(); }

    void begin() {
        if (!std::exchange(is_open_, true))
            open();
    }
    void end() {
        if (is_open_) [[unlikely]] {
            is_open_ = false;
            close();
        }
    }

private:
    static void open();
    static void close();

    bool is_open_ = false;
};

/// Whether this is the errand thread, so that the program is computing.
bool is_running_errands();
/// For a process that is idle: wakes the errand threads of the peers that it has sent to since it last did so.
void summon_absent_peers();
/// Joins the thread, if there is one. The next errand starts another.
void stop_errand_thread();

} // namespace tutti::engine
