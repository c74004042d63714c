#pragma once

#include "base/ref.hpp"
#include "transport/shm/layout.hpp"

#include <pthread.h>

#include <atomic>

namespace tutti::engine {

/// Runs progress for a process that computes. It sleeps until a peer calls Peer::summon(), which no message in shared
/// memory does by itself, or until the network has a packet. It leaves the engine as soon as one of the program's
/// threads wants it.
class ProgressThread final : public RefCounted {
public:
    /// The process's one thread: started for the first holder, and joined when the last lets go.
    static Ref<ProgressThread> share();
    /// Joins it though holders are left, as windows that were never freed are.
    static void stop();
    ~ProgressThread() override;

private:
    ProgressThread();
    void run() const;
    void join();

    transport::shm::Doorbell& doorbell_;
    std::atomic<bool> stopping_ = false;
    pthread_t thread_{};

    static inline ProgressThread* instance = nullptr;
};

} // namespace tutti::engine
