#include "engine/fault/deadlock_probe.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "engine/channel.hpp"
#include "engine/lifetime.hpp"
#include "engine/progress/call.hpp"
#include "engine/protocol/flow_control.hpp"
#include "os/signals.hpp"
#include "os/thread.hpp"
#include "runtime/hang/outside_help.hpp"
#include "runtime/hang/wait_state.hpp"

#include <unistd.h>

#include <cstdio>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using runtime::Job;
using runtime::Serial;

/// Shorter idle epochs answer no deadlock probe, so a job that is at work never pays for one.
constexpr auto long_idle_epoch = 100ms;

const Informant* informant = nullptr;
Serial idle_epoch = 0;
/// Read from the clock by the idle epoch's first deadlock probe.
constinit std::optional<os::Clock::time_point> idle_epoch_noticed;
Serial answered_query = 0;
/// The deadlock probe that was on the control block before this thread's latest look, and the last one that it
/// answered.
constinit thread_local Serial heard = 0;
constinit thread_local Serial answered = 0;

/// The threads that have answered one deadlock probe within one idle epoch. A process is stuck only if that is all of
/// them.
struct Muster {
    Serial deadlock_probe = 0;
    Serial idle_epoch = 0;
    int threads = 1;
    int stuck = 0;
} muster;

runtime::NodeShare& own_share() {
    static runtime::NodeShare& share = Job::current().own_share();
    return share;
}

runtime::JobControlBlock::Rank& own_row() {
    return own_share().row(Job::current().self().rank);
}

/// The program's threads that could end a wait; 0 if there is no telling.
int count_callers(Wakeup wakeup) {
    // What MPI was promised does not bind the threads that use OpenSHMEM.
    if (wakeup == Wakeup::doorbell && !Call::has_concurrent_callers() && model_count() == 1 && informant &&
        informant->has_one_caller())
        return 1;
    return os::count_program_threads();
}

/// Why this wait may end even if every other thread and process waits too; empty if it cannot.
std::string_view excuse(Wakeup wakeup) {
    if (wakeup == Wakeup::timeout || runtime::OutsideHelp::may_come())
        return "may be ended from outside";
    if (wakeup == Wakeup::variable && own_share().control_block()->has_forked)
        return "a forked child may write the variable";
    if (wakeup == Wakeup::variable && os::handles_asynchronous_signals())
        return "a signal handler may write the variable";
    if (flow_control::may_raise_limit())
        return "is about to take more messages";
    if (const transport::Network* network = Channel::get().network(); network && network->has_backlog())
        return "the network is busy";
    return settings().detect_deadlocks ? "" : "TUTTI_DETECT_DEADLOCKS is 0";
}

bool has_new_query() {
    return own_share().control_block()->state_query.load(std::memory_order_relaxed) != answered_query;
}

/// A report that cannot be made must not fail the program's call.
[[gnu::cold]] void answer_query(std::string_view remark) try {
    answered_query = own_share().control_block()->state_query;
    const Call* call = Call::current();
    runtime::WaitState wait_state{.call = call ? call->name() : "a wait",
                                  .site = runtime::Site::of_call(call ? call->site() : nullptr),
                                  .remark = std::string(remark)};
    WaitDetail wait_detail;
    if (const Subject* subject = Subject::awaited())
        wait_detail = subject->wait_detail();
    else if (informant)
        wait_detail = informant->wait_detail_of(wait_state.call);
    wait_state.arguments = std::move(wait_detail.arguments);
    wait_state.hint = flow_control::holds_senders_back() ? flow_control::hint() : std::move(wait_detail.hint);
    if (informant)
        wait_state.acquaintances = informant->acquaintances();
    runtime::post_wait_state(own_share(), Job::current().self().rank, answered_query, wait_state);
} catch (const std::exception&) {
}

bool is_idle_epoch_long() {
    const os::Clock::time_point now = os::Clock::now();
    if (!idle_epoch_noticed)
        idle_epoch_noticed = now;
    return now - *idle_epoch_noticed >= long_idle_epoch;
}

/// What a report says beside this thread's wait.
std::string remark(Wakeup wakeup) {
    if (const std::string_view reason = excuse(wakeup); !reason.empty())
        return std::string(reason);
    if (count_callers(wakeup) == 1)
        return {};
    return own_row().stuck_idle_epoch == idle_epoch ? fmt::format("all {} threads wait", muster.threads)
                                                    : "has other threads";
}

void answer_deadlock_probe(Wakeup wakeup) {
    answered = heard;
    // A thread that has ended may have sent something first.
    if (const int threads = count_callers(wakeup); std::exchange(muster.threads, threads) != threads)
        ++idle_epoch;
    if (muster.deadlock_probe != heard || muster.idle_epoch != idle_epoch)
        muster = {heard, idle_epoch, muster.threads};
    const bool is_stuck = excuse(wakeup).empty() && ++muster.stuck == muster.threads;
    // The job may be about to be killed, and what the program printed last is the best clue.
    if (is_stuck && ::ftrylockfile(stdout) == 0) {
        std::fflush(stdout);
        ::funlockfile(stdout);
    }
    own_row().stuck_idle_epoch = is_stuck ? idle_epoch : 0;
    own_row().deadlock_probe = heard;
}

/// A process that was started alone has nobody to probe for deadlocks until it starts a launcher.
void seek_launcher(Wakeup wakeup) try {
    static bool has_tried = false;
    if (has_tried || !is_idle_epoch_long())
        return;
    idle_epoch_noticed.reset();
    has_tried = excuse(wakeup).empty() && count_callers(wakeup) == 1;
    if (has_tried)
        Job::current().launcher();
} catch (const Error&) { // The wait goes on unwatched.
}

} // namespace

void set_informant(const Informant& new_informant) {
    informant = &new_informant;
}

void begin_idle_epoch() {
    ++idle_epoch;
    idle_epoch_noticed.reset();
}

bool answer_from_wait(Wakeup wakeup) {
    const runtime::JobControlBlock& control_block = own_share().control_block();
    // Read first: a state query that came before the deadlock probe is then answered before it.
    const Serial deadlock_probe = control_block->deadlock_probe;
    if (has_new_query())
        answer_query(remark(wakeup));
    if (deadlock_probe == 0 && control_block->launcher_pid == 0)
        seek_launcher(wakeup);
    if (deadlock_probe == answered || !is_idle_epoch_long())
        return false;
    if (std::exchange(heard, deadlock_probe) != deadlock_probe)
        return true;
    answer_deadlock_probe(wakeup);
    return false;
}

void answer_from_poll() {
    if (has_new_query()) [[unlikely]]
        answer_query("polling");
}

void count_network_packets(ProcessName peer, Count packets) {
    // Each pair of jobs has a weight of its own, so that traffic with a job that the launcher cannot see never
    // makes up for a packet in flight.
    const std::uint64_t weight = mix(peer.job ^ Job::current().self().job, 1) | 1;
    std::atomic<std::uint64_t>& balance = own_row().packet_balance;
    balance.store(balance.load(std::memory_order_relaxed) + weight * static_cast<std::uint64_t>(packets),
                  std::memory_order_relaxed);
}

} // namespace tutti::engine
