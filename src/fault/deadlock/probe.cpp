#include "fault/deadlock/probe.hpp"

#include "base/settings.hpp"
#include "fault/monitor.hpp"
#include "os/signals.hpp"
#include "os/thread.hpp"
#include "runtime/hang/outside_help.hpp"
#include "runtime/hang/wait_state.hpp"

#include <cstdio>

namespace tutti::fault {
namespace {

using engine::Call;
using engine::Wakeup;

/// The probe that was in the control block before this thread's latest look, and the last one that it answered.
constinit thread_local runtime::Serial heard = 0;
constinit thread_local runtime::Serial answered = 0;

/// Whether the other threads have used next to no processor time since this thread last asked.
bool have_other_threads_rested() {
    constexpr int least_rest_per_work = 20;
    static constinit thread_local os::Deadline last_look;
    static constinit thread_local std::chrono::nanoseconds last_work{};
    const os::Deadline now = os::Clock::now();
    const std::chrono::nanoseconds work = os::cpu_time_of_other_threads();
    return (work - std::exchange(last_work, work)) * least_rest_per_work < now - std::exchange(last_look, now);
}

} // namespace

void set_informant(const Informant& informant) {
    Monitor::current().deadlocks.informant = &informant;
}

DeadlockProbe::DeadlockProbe(engine::Runtime& runtime)
    : runtime_(runtime), share_(runtime.job().own_share()), row_(share_.row(runtime.job().self().rank)) {}

/// The program's threads that could end a wait; 0 if there is no telling.
int DeadlockProbe::count_callers(Wakeup wakeup) const {
    // What MPI was promised does not bind the threads that use OpenSHMEM.
    if (wakeup == Wakeup::doorbell && !Call::has_concurrent_callers() && runtime_.model_count() == 1 && informant &&
        informant->has_one_caller())
        return 1;
    return os::count_program_threads();
}

/// Why this wait may end even if every other thread and process waits too; empty if it cannot.
std::string_view DeadlockProbe::excuse(Wakeup wakeup) const {
    if (wakeup == Wakeup::timeout || runtime::OutsideHelp::may_come())
        return "may be ended from outside";
    if (wakeup == Wakeup::variable && share_.control_block()->has_forked)
        return "a forked child may write the variable";
    if (wakeup == Wakeup::variable && os::handles_asynchronous_signals())
        return "a signal handler may write the variable";
    if (runtime_.is_any_held_channel([](engine::Channel& each) { return each.flow_control().may_raise_limit(); }))
        return "is about to take more messages";
    if (const transport::Transport* network = runtime_.main_channel().network(); network && network->has_backlog())
        return "the network is busy";
    return settings().detect_deadlocks ? "" : "TUTTI_DETECT_DEADLOCKS is 0";
}

/// What a report says beside this thread's wait.
std::string DeadlockProbe::remark(Wakeup wakeup) const {
    if (const std::string_view reason = excuse(wakeup); !reason.empty())
        return std::string(reason);
    if (count_callers(wakeup) == 1)
        return {};
    return row_.stuck_idle_epoch == idle_epoch_ ? fmt::format("all {} threads wait", answers_.threads)
                                                : "has other threads";
}

bool DeadlockProbe::has_new_query() const {
    return share_.control_block()->state_query.load(std::memory_order_relaxed) != answered_query_;
}

/// A report that cannot be made must not fail the program's call.
[[gnu::cold]] void DeadlockProbe::answer_query(std::string_view remark) try {
    answered_query_ = share_.control_block()->state_query;
    const Call* call = Call::current();
    runtime::WaitState state{.call = call ? call->name() : "a wait",
                             .site = runtime::Site::of_call(call ? call->site() : nullptr),
                             .remark = std::string(remark)};
    engine::WaitDetail detail;
    if (const engine::Subject* subject = engine::Subject::awaited())
        detail = subject->wait_detail();
    else if (informant)
        detail = informant->wait_detail_of(state.call);
    state.arguments = std::move(detail.arguments);
    state.hint = std::move(detail.hint);
    runtime_.for_each_held_channel([&](engine::Channel& channel) {
        if (channel.flow_control().holds_senders_back())
            state.hint = channel.flow_control().hint();
    });
    if (informant)
        state.acquaintances = informant->acquaintances();
    runtime::post_wait_state(share_, runtime_.job().self().rank, answered_query_, state);
} catch (const std::exception&) {
}

/// Shorter epochs answer no probe, so a job that is at work never pays for one.
bool DeadlockProbe::is_idle_epoch_long() {
    const os::Deadline now = os::Clock::now();
    if (!idle_epoch_noticed_)
        idle_epoch_noticed_ = now;
    return now - *idle_epoch_noticed_ >= std::chrono::milliseconds(100);
}

void DeadlockProbe::answer_probe(Wakeup wakeup) {
    answered = heard;
    // A thread that has ended may have sent something first.
    if (const int threads = count_callers(wakeup); std::exchange(answers_.threads, threads) != threads)
        ++idle_epoch_;
    if (answers_.probe != heard || answers_.idle_epoch != idle_epoch_)
        answers_ = {heard, idle_epoch_, answers_.threads};
    const bool has_excuse = !excuse(wakeup).empty();
    const bool is_stuck = !has_excuse && ++answers_.stuck == answers_.threads;
    const bool is_still = is_stuck || (!has_excuse && have_other_threads_rested());
    // The job may be about to be killed, and what the program printed last is the best clue.
    if (is_stuck && ::ftrylockfile(stdout) == 0) {
        std::fflush(stdout);
        ::funlockfile(stdout);
    }
    row_.stuck_idle_epoch = is_stuck ? idle_epoch_ : 0;
    row_.still_idle_epoch = is_still ? static_cast<std::uint32_t>(idle_epoch_) : 0;
    row_.deadlock_probe = heard;
}

/// A process that was started alone has nobody to probe it until it starts a launcher.
void DeadlockProbe::seek_launcher(Wakeup wakeup) try {
    if (has_sought_launcher_ || !is_idle_epoch_long())
        return;
    idle_epoch_noticed_.reset();
    has_sought_launcher_ = excuse(wakeup).empty() && count_callers(wakeup) == 1;
    if (has_sought_launcher_)
        runtime_.job().launcher();
} catch (const Error&) { // The wait goes on unwatched.
}

void DeadlockProbe::begin_idle_epoch() {
    ++idle_epoch_;
    idle_epoch_noticed_.reset();
}

bool DeadlockProbe::answer_from_wait(Wakeup wakeup) {
    const runtime::JobControlBlock& control_block = share_.control_block();
    // Read first: a state query that came before the probe is then answered before it.
    const Serial probe = control_block->deadlock_probe;
    if (has_new_query())
        answer_query(remark(wakeup));
    if (probe == 0 && control_block->launcher_pid == 0)
        seek_launcher(wakeup);
    if (probe == answered || !is_idle_epoch_long())
        return false;
    if (std::exchange(heard, probe) != probe)
        return true;
    answer_probe(wakeup);
    return false;
}

void DeadlockProbe::answer_from_poll() {
    if (has_new_query()) [[unlikely]]
        answer_query("polling");
}

} // namespace tutti::fault
