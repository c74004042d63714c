#include "engine/progress/errand.hpp"

#include "base/settings.hpp"
#include "engine/channel.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/progress.hpp"
#include "os/thread.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Pause = std::chrono::microseconds;
using transport::shm::ErrandBell;

/// A peer that is waiting answers within this.
constexpr Pause answer_time = 15us;
/// After a summons that found the program in a call, which may be its last before it computes.
constexpr Pause retry_pause = 100us;
constexpr int retries = 2;
// A look takes the core from the program, so the pause doubles with each that finds nothing to do.
constexpr Pause shortest_pause = 1ms;
constexpr Pause longest_pause = 16ms;
constexpr int looks_before_parking = 64;

constinit long errands = 0;
constinit bool is_visiting = false;

enum class Visit : std::uint8_t { refused, idle, useful };

Visit visit(ErrandBell& bell) {
    if (Unlocked::is_any_call_away() || !Lock::try_visit())
        return Visit::refused;
    Clock::time_point leave_at;
    if (!Unlocked::is_any_call_away()) {
        is_visiting = true;
        bell.is_computing.store(true, std::memory_order_relaxed);
        do {
            if (progress_in_background())
                leave_at = Clock::now() + answer_time;
            else
                relax_cpu();
        } while (!Lock::is_wanted() && Clock::now() < leave_at);
        is_visiting = false;
    }
    Lock::end_visit();
    return leave_at == Clock::time_point{} ? Visit::idle : Visit::useful;
}

class ErrandThread {
public:
    explicit ErrandThread(ErrandBell& bell) : bell_(bell) {
        thread_ = os::start_thread(os::Duty::errands, [this] { run(); });
    }
    ErrandThread(const ErrandThread&) = delete;
    ErrandThread& operator=(const ErrandThread&) = delete;
    ~ErrandThread() {
        stopping_ = true;
        bell_.summon();
        const Unlocked outside;
        pthread_join(thread_, nullptr);
    }

    void note_errand() {
        has_had_errand_.store(true, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (is_parked_.load(std::memory_order_relaxed)) [[unlikely]] {
            is_parked_ = false;
            bell_.summon();
        }
    }

private:
    void run() {
        Pause pause = longest_pause;
        int retries_left = 0;
        for (std::uint32_t seen = bell_.summonses; !stopping_;) {
            os::futex_wait(bell_.summonses, seen, retries_left > 0 ? retry_pause : pause);
            const std::uint32_t summonses = bell_.summonses;
            const bool is_summoned = std::exchange(seen, summonses) != summonses;
            const Visit outcome = bell_.has_errands.load(std::memory_order_relaxed) ? visit(bell_) : Visit::idle;
            if (outcome != Visit::refused)
                retries_left = 0;
            else
                retries_left = is_summoned ? retries : std::max(retries_left - 1, 0);
            pause = outcome == Visit::useful && !is_summoned ? shortest_pause : std::min(2 * pause, longest_pause);
            park_if_unneeded(seen);
        }
    }

    /// A program that has stopped making errands is not disturbed any more.
    void park_if_unneeded(std::uint32_t seen) {
        const auto is_needed = [&] { return has_had_errand_.exchange(false) || bell_.has_errands; };
        needless_looks_ = is_needed() ? 0 : needless_looks_ + 1;
        if (needless_looks_ < looks_before_parking)
            return;
        is_parked_ = true;
        os::fence_all_threads(); // note_errand has no fence of its own
        while (!is_needed() && !stopping_ && bell_.summonses == seen)
            os::futex_wait(bell_.summonses, seen, 24h);
        is_parked_ = false;
        needless_looks_ = 0;
    }

    ErrandBell& bell_;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> has_had_errand_ = false;
    std::atomic<bool> is_parked_ = false;
    int needless_looks_ = 0;
    pthread_t thread_{};
};

constinit ErrandThread* thread = nullptr;

ErrandBell& own_bell() {
    return Channel::get().doorbell().errands;
}

[[gnu::noinline]] bool try_start_thread() {
    static bool is_possible = settings().overlap && os::can_fence_all_threads();
    try {
        if (is_possible)
            thread = new ErrandThread(own_bell());
    } catch (const Error&) {
        is_possible = false; // Overlap only saves time.
    }
    return is_possible;
}

} // namespace

void Errand::open() {
    if (errands++ > 0 || (!thread && !try_start_thread()))
        return;
    own_bell().has_errands.store(true, std::memory_order_relaxed);
    thread->note_errand();
}

void Errand::close() {
    if (--errands == 0)
        own_bell().has_errands.store(false, std::memory_order_relaxed);
}

bool is_running_errands() {
    return is_visiting;
}

void summon_absent_peers() {
    Channel::get().for_each_peer([](Peer& peer) { peer.summon_to_errands(); });
}

void stop_errand_thread() {
    delete std::exchange(thread, nullptr);
}

} // namespace tutti::engine
