#pragma once

#include "engine/progress/task.hpp"

#include <pthread.h>

#include <functional>
#include <optional>

namespace tutti::mpi::io {

/// Makes one file's slow system calls for its nonblocking accesses, in the order asked. The progress thread would serve
/// no peer meanwhile. The thread lasts only while there is work.
class FileThread {
public:
    FileThread() = default;
    FileThread(const FileThread&) = delete;
    FileThread& operator=(const FileThread&) = delete;
    ~FileThread() { finish(); }

    bool is_busy() const { return is_running_; }
    /// Runs `work`, which leaves the lock for its slow part, and throws what it throws.
    engine::Task run(std::function<void()> work);
    /// Waits until all work is done, and the thread has ended.
    void finish();

private:
    struct Item : engine::Activity {
        std::function<void()> work;
        std::exception_ptr failure;
        ListLink<Item> link;
    };

    bool try_start();
    void serve(engine::Lock& lock);

    IntrusiveList<Item, &Item::link> items_;
    bool is_running_ = false;
    std::optional<pthread_t> thread_;
};

} // namespace tutti::mpi::io
