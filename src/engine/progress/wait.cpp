#include "engine/progress/wait.hpp"

#include "base/settings.hpp"
#include "engine/runtime.hpp"

#include <algorithm>
#include <bit>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A prompt reply comes within these. A round of progress is pause enough between two looks for it.
constexpr std::uint64_t unpaused_rounds = 32;
/// About 30 microseconds, well above any latency on one node.
constexpr std::uint64_t spin_rounds = 1024;
/// Where processes take turns on a CPU, most waits end within these, and run with cold caches.
constexpr std::uint64_t brief_turns = 4;
/// Together they take less than a switch of processes. A program that works between polls is spared the other switches.
constexpr unsigned polls_per_yield = 8;
constexpr std::chrono::microseconds first_nap = 50us;
constexpr std::chrono::microseconds longest_nap_unwoken = 2ms;
constexpr std::chrono::microseconds longest_nap = 200ms;

bool is_oversubscribed() {
    return current_runtime().job().is_oversubscribed();
}

[[gnu::always_inline]] inline void note_idleness(Idleness idleness) {
    current_runtime().for_each_held_channel([&](Channel& each) { each.flow_control().note_idleness(idleness); });
}

[[gnu::always_inline]] inline bool poll_once() {
    if (progress())
        return true;
    if (!this_thread.lock->runtime)
        return false;
    current_runtime().progress_thread().note_idle_caller();
    note_idleness(Idleness::polling);
    if (holds(every_channel))
        current_runtime().hooks().on_idle_poll();
    return false;
}

} // namespace

void Idler::idle() {
    if (rounds_ == 0) {
        current_runtime().progress_thread().note_idle_caller();
        rounds_ = is_oversubscribed() ? spin_rounds : 0;
    }
    if (rounds_++ >= spin_rounds)
        rest();
    else if (this_thread.lock->is_wanted())
        current_runtime().sleepers().yield();
    else if (rounds_ > unpaused_rounds)
        relax_cpu();
}

void Idler::rest() {
    const std::uint64_t turn = rounds_ - spin_rounds;
    if (turn > 1 && ticket_)
        return current_runtime().sleepers().sleep(std::exchange(ticket_, 0), descriptor_, nap_);
    const Clock::time_point now = Clock::now();
    if (turn == 1) {
        sleep_from_ = this_thread.yields.should_sleep(now) ? now : now + 1us * settings().spin_microseconds;
        nap_ = {};
        ticket_ = 0;
        has_looked_around_ = false;
    }
    const bool sleeps_next = now >= sleep_from_;
    const bool is_look_due = std::has_single_bit(turn) && (turn > brief_turns || !is_oversubscribed());
    if ((sleeps_next || is_look_due) && !look_around(sleeps_next))
        reset();
    else if (!sleeps_next)
        yield(now);
}

void Idler::yield(Clock::time_point start) {
    current_runtime().sleepers().yield();
    this_thread.yields.note_yield(start, Clock::now());
}

[[gnu::noinline]] bool Idler::look_around(bool prepares_to_sleep) {
    Runtime& runtime = current_runtime();
    const bool was_narrow = !holds(every_channel);
    const Widened everywhere;
    // The caller looks once more before the sleep, for a packet that came while the bell was not armed.
    const std::uint32_t ticket = prepares_to_sleep ? runtime.doorbell().program.arm() : 0;
    if (was_narrow && progress())
        return false;
    if (!std::exchange(has_looked_around_, true))
        runtime.hooks().on_idle_epoch();
    note_idleness(Idleness::waiting);
    // When oversubscribed a peer is most likely waiting for a CPU, so its progress thread is woken only before a sleep.
    if (prepares_to_sleep || !is_oversubscribed())
        runtime.for_each_held_channel([](Channel& each) { each.absent_peers().wake_all(); });
    if (runtime.hooks().on_idle_wait(wakeup_) || !prepares_to_sleep)
        return true;
    runtime.hooks().on_sleep();

    transport::Transport* network = runtime.main_channel().network();
    descriptor_ = network ? network->arm() : -1;
    if (network && descriptor_ < 0)
        return true;
    has_armed_network_ |= network != nullptr;
    // Naps start short with each arming, and double: see Bell::ring. No one rings for room in an inbox, nor for a
    // deferred task's condition.
    nap_ = std::clamp(std::exchange(last_ticket_, ticket) == ticket ? 2 * nap_ : first_nap, first_nap,
                      wakeup_ == Wakeup::doorbell && is_at_rest() ? longest_nap : longest_nap_unwoken);
    ticket_ = ticket;
    return true;
}

void Idler::hand_over_network() noexcept {
    current_runtime().sleepers().hand_over_polling();
}

bool poll_without_yield() {
    return poll_once();
}

bool poll() {
    const bool moved = poll_once();
    if (!moved && this_thread.lock->runtime && is_oversubscribed() &&
        ++this_thread.fruitless_polls % polls_per_yield == 0)
        current_runtime().sleepers().yield();
    return moved;
}

void wake_own_threads() {
    if (Runtime* runtime = this_thread.lock->runtime)
        runtime->sleepers().wake_if_any();
}

void finish_transfers() {
    // A round of progress may read just one packet of a queue.
    for (std::uint32_t rounds = 0; progress() && rounds < transport::shm::Queue::slot_count; ++rounds) {
    }
    wait_until([] { return !owes_packets() && !current_runtime().has_unfinished_rendezvous(); });
}

} // namespace tutti::engine
