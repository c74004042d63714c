#pragma once

#include "engine/peer.hpp"
#include "engine/progress/progress.hpp"

#include <chrono>

namespace tutti::rma {

/// Counts the replies that a target owes, and summons its progress thread when they stop coming. A target that is in
/// the library answers sooner than that, so its thread sleeps on.
class Reminder final : private engine::DeferredTask {
public:
    explicit Reminder(engine::Peer& target) : target_(target) {}
    Reminder(const Reminder&) = delete;
    Reminder& operator=(const Reminder&) = delete;
    ~Reminder();

    std::uint64_t asked() const { return asked_; }
    std::uint64_t answered() const { return answered_; }

    /// `bytes` have to be moved before the reply can come.
    void count_request(Count bytes) {
        ++asked_;
        bytes_ = bytes;
        if (!std::exchange(is_scheduled_, true))
            engine::schedule(*this);
    }

    void count_reply() {
        ++answered_;
        silent_rounds_ = 0;
        patience_ = {};
    }

private:
    bool is_ready() override;
    void run() override { is_scheduled_ = false; }
    void start_timing();

    engine::Peer& target_;
    std::uint64_t asked_ = 0;
    std::uint64_t answered_ = 0;
    Count bytes_ = 0;
    std::uint64_t silent_rounds_ = 0;
    /// Zero until the silence is being timed.
    std::chrono::nanoseconds patience_{};
    std::chrono::steady_clock::time_point due_;
    bool is_scheduled_ = false;
};

} // namespace tutti::rma
