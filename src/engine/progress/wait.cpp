#include "engine/progress/wait.hpp"

#include "base/settings.hpp"
#include "engine/channel.hpp"
#include "engine/counters.hpp"
#include "engine/fault/deadlock_probe.hpp"
#include "engine/job_connection.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/errand.hpp"
#include "engine/protocol/flow_control.hpp"
#include "engine/protocol/rendezvous_receive.hpp"
#include "runtime/job.hpp"

#include <sched.h>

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
constexpr std::chrono::microseconds first_nap = 50us;
constexpr std::chrono::microseconds longest_nap_unwoken = 2ms;
constexpr std::chrono::microseconds longest_nap = 200ms;

// Yielding to a process that computes costs its whole time slice, whereas a sleeper that is woken runs at once. So a
// slow yield turns the waits that follow it into sleeps.
constexpr std::chrono::microseconds slow_yield = 1ms;
constexpr std::chrono::microseconds yield_holiday = 30ms;
constinit Clock::time_point no_yields_until;

bool is_oversubscribed() {
    return runtime::Job::current().is_oversubscribed();
}

void yield_cpu() {
    const Unlocked outside;
    sched_yield();
}

} // namespace

void Idler::idle() {
    if (rounds_ == 0 && is_oversubscribed())
        rounds_ = spin_rounds;
    if (rounds_ < spin_rounds) {
        if (Call::is_lock_wanted())
            yield_cpu();
        else if (rounds_ >= unpaused_rounds)
            relax_cpu();
    } else {
        if (rounds_ == spin_rounds)
            begin_idle_epoch();
        flow_control::note_idleness(flow_control::Idleness::waiting);
        // When oversubscribed a peer is most likely waiting for a CPU, so it is summoned only before a sleep.
        if (!is_oversubscribed() && std::has_single_bit(rounds_ - spin_rounds + 1))
            summon_absent_peers();
        if (const bool must_look = answer_from_wait(wakeup_); !yields() && !must_look)
            sleep();
    }
    ++rounds_;
}

bool Idler::yields() {
    const Clock::time_point now = Clock::now();
    if (rounds_ == spin_rounds) {
        sleep_from_ = now < no_yields_until ? now : now + std::chrono::microseconds(settings().spin_microseconds);
        nap_ = {};
    }
    if (now >= sleep_from_)
        return false;
    yield_cpu();
    if (const Clock::time_point back = Clock::now(); back - now > slow_yield)
        no_yields_until = back + yield_holiday;
    return true;
}

void Idler::sleep() {
    std::atomic<std::uint32_t>& armed = Channel::get().doorbell().armed;
    if (!armed.exchange(1)) {
        // The caller looks once more before any sleep, for a packet that came while the bell was not armed.
        nap_ = first_nap;
        return;
    }
    // Naps start short and double: see Doorbell::ring. No one rings for room in an inbox, nor for a deferred task's
    // condition.
    nap_ = std::clamp(2 * nap_, first_nap,
                      wakeup_ == Wakeup::doorbell && is_at_rest() ? longest_nap : longest_nap_unwoken);
    if (!Channel::get().ring_on_network_activity())
        return;
    summon_absent_peers();
    look_at_connected_jobs();
    ++counters.sleeps;
    const Unlocked outside;
    os::futex_wait(armed, 1, nap_);
}

bool poll_without_yield() {
    if (progress())
        return true;
    flow_control::note_idleness(flow_control::Idleness::polling);
    answer_from_poll();
    look_at_connected_jobs();
    return false;
}

bool poll() {
    const bool moved = poll_without_yield();
    if (!moved && is_oversubscribed())
        yield_cpu();
    return moved;
}

void wake_own_threads() {
    Channel::get().doorbell().ring();
}

void finish_transfers() {
    // A round of progress may read just one packet of a queue.
    for (std::uint32_t rounds = 0; progress() && rounds < transport::shm::Queue::slot_count; ++rounds) {
    }
    wait_until([] { return !owes_packets() && !RendezvousReceive::is_any_unfinished(); });
}

} // namespace tutti::engine
