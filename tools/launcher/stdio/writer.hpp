#pragma once

#include "os/descriptor.hpp"

#include <atomic>
#include <memory>

namespace tutti::launcher {

/// A file, pipe, socket or terminal that output goes to.
struct Destination {
    /// Missing for a named pipe that has no reader yet, which the writer then waits for.
    os::Descriptor file;
    std::string path;
    bool is_regular = false;
    /// The errno of the write that failed. Nothing is written after it.
    std::atomic<int> error = 0;
};

/// A thread that writes texts in order. Only a thread can do so without ever holding the launcher up: the standard
/// streams are shared with other processes, so they cannot be made non-blocking, and a file ignores that flag.
class Writer {
public:
    /// `wake_up` is an eventfd, which is signalled whenever a text is done with.
    explicit Writer(std::shared_ptr<const os::Descriptor> wake_up);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    /// Leaves a thread that is still blocked after a moment to end with the process.
    ~Writer();

    void write(std::shared_ptr<Destination> destination, std::string text);
    /// The bytes that wait.
    std::size_t backlog() const;
    /// Since when bytes have waited with none taken; `never` if none wait.
    os::Deadline stalled_since() const;
    /// Drops what waits, and all that follows.
    void abandon();

private:
    struct Queue;
    std::shared_ptr<Queue> queue_;
};

} // namespace tutti::launcher
