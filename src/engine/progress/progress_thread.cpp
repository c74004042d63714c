#include "engine/progress/progress_thread.hpp"

#include "base/settings.hpp"
#include "engine/runtime.hpp"
#include "os/thread.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Pause = std::chrono::microseconds;

/// A peer that is waiting answers within this.
constexpr Pause answer_time = 15us;
/// An origin that has been answered usually asks again at once, and a wake-up costs about as much as this.
constexpr Pause linger = 50us;
/// After a wake-up that found the program in a call, which may be its last before it computes.
constexpr Pause retry_pause = 100us;
constexpr int retries = 2;
// A look takes the core from the program, so the pause doubles with each that finds nothing to do.
constexpr Pause shortest_pause = 1ms;
constexpr Pause longest_pause = 16ms;
constexpr int looks_before_parking = 64;

} // namespace

/// What a visit to the engine leaves the thread to sleep on.
struct ProgressThread::Outlook {
    bool was_refused = false;
    bool was_useful = false;
    /// Whether work is left that nothing will announce.
    bool has_work = false;
    /// The network's descriptor, or -1.
    int descriptor = -1;
};

void ProgressThread::start() {
    Call::allow_threads();
    if (thread_)
        return;
    is_stopping_ = is_parked_ = false;
    thread_ = os::start_thread(os::Duty::progress, [this] { run(); });
}

void ProgressThread::stop() {
    if (!thread_)
        return;
    is_stopping_ = true;
    wake();
    const pthread_t thread = *std::exchange(thread_, std::nullopt);
    const Unlocked outside;
    pthread_join(thread, nullptr);
}

void ProgressThread::wake() {
    doorbell_.progress_thread.wake();
}

void ProgressThread::watch_network() {
    sleepers_.open_socket();
    has_network_ = true;
    wake();
}

void ProgressThread::begin_transfer(int channel) {
    // With no thread to say so later, the peers take the program for busy until it waits.
    if (!settings().overlap || cannot_start_) [[unlikely]]
        doorbell_.is_computing.store(true, std::memory_order_relaxed);
    if (transfers_[channel]++ > 0 || !settings().overlap)
        return;
    if (!thread_ && !cannot_start_) {
        Call::widen();
        try {
            start();
        } catch (const Error&) {
            cannot_start_ = true; // Overlap only saves time.
        }
    }
    // Widening has let other threads in, which may have ended the transfer.
    doorbell_.has_transfers[channel].store(transfers_[channel] > 0, std::memory_order_relaxed);
    if (!has_had_transfer_.load(std::memory_order_relaxed))
        has_had_transfer_.store(true, std::memory_order_relaxed);
    if (is_parked_.load(std::memory_order_relaxed) && is_parked_.exchange(false))
        wake();
}

void ProgressThread::end_transfer(int channel) {
    if (--transfers_[channel] == 0)
        doorbell_.has_transfers[channel].store(false, std::memory_order_relaxed);
}

bool ProgressThread::has_transfers() const {
    return std::ranges::any_of(doorbell_.has_transfers, [](const auto& flag) { return flag.load(); });
}

ProgressThread::Outlook ProgressThread::visit(bool may_park) {
    // A thread of the program's that waits does the work itself.
    Runtime& runtime = *lock_.runtime;
    if (runtime.sleepers().is_any_away() || !lock_.try_borrow_all())
        return {.was_refused = true};
    const Call inside("the progress thread");
    doorbell_.is_computing.store(true, std::memory_order_relaxed);
    Outlook outlook;
    std::chrono::steady_clock::time_point leave_at;
    do {
        if (progress()) {
            outlook.was_useful = true;
            leave_at = std::chrono::steady_clock::now() + (targets_ > 0 ? linger : answer_time);
        } else {
            relax_cpu();
        }
    } while (!lock_.is_wanted() && std::chrono::steady_clock::now() < leave_at);
    if (outlook.was_useful)
        runtime.hooks().on_idle_epoch();
    if (may_park && !has_transfers())
        is_parked_ = true;
    if (serves_network())
        outlook.descriptor = runtime.main_channel().network()->arm();
    outlook.has_work = targets_ > 0 && ((has_network_ && outlook.descriptor < 0) || !is_at_rest());
    return outlook;
}

void ProgressThread::run() try {
    this_thread.is_background = true;
    Pause pause = longest_pause;
    int retries_left = 0;
    int needless_looks = 0;
    Outlook outlook;
    for (std::uint32_t ticket = 0;;) {
        const std::uint32_t last_ticket = std::exchange(ticket, doorbell_.progress_thread.arm());
        if (is_stopping_)
            return;
        const bool was_woken = ticket != last_ticket;
        const bool was_watching = outlook.descriptor >= 0;
        needless_looks = has_had_transfer_.exchange(false) || has_transfers() ? 0 : needless_looks + 1;
        const bool may_park = !is_parked_ && needless_looks >= looks_before_parking;
        const bool is_asked = was_woken || retries_left > 0 || outlook.has_work || has_network_;
        outlook = has_transfers() || (targets_ > 0 && is_asked) || may_park ? visit(may_park) : Outlook{};

        retries_left = !outlook.was_refused ? 0 : was_woken ? retries : std::max(retries_left - 1, 0);
        pause = outlook.was_useful && !was_woken ? shortest_pause : std::min(2 * pause, longest_pause);
        // The program has read the network itself, and each of its packets would wake this thread for nothing.
        if (was_watching && !outlook.was_useful)
            outlook.descriptor = -1;
        Pause timeout = is_parked_ ? 24h : pause;
        if (outlook.has_work || (serves_network() && outlook.descriptor < 0))
            timeout = shortest_pause;
        sleepers_.sleep(ticket, outlook.descriptor, retries_left > 0 ? retry_pause : timeout);
    }
} catch (const Error& error) {
    lock_.runtime->job().abort(1, fmt::format("the progress thread cannot go on: {}", error.what()));
}

void Overlap::begin(int channel) {
    if (channel_ != none)
        return;
    channel_ = static_cast<std::int8_t>(channel);
    current_runtime().progress_thread().begin_transfer(channel);
}

void Overlap::close() {
    current_runtime().progress_thread().end_transfer(std::exchange(channel_, none));
}

PassiveTarget::PassiveTarget() : thread_(current_runtime().progress_thread()) {
    if (!thread_.thread_)
        thread_.start();
    if (thread_.targets_++ == 0 && thread_.has_network_)
        thread_.wake();
}

} // namespace tutti::engine
