#include "engine/roll_call.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "bootstrap/outside_help.hpp"
#include "bootstrap/stance.hpp"
#include "engine/call.hpp"
#include "engine/endpoint.hpp"
#include "engine/flow_control.hpp"
#include "engine/lifetime.hpp"
#include "os/signals.hpp"
#include "os/thread.hpp"

#include <unistd.h>

#include <cstdio>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using bootstrap::Job;
using bootstrap::Serial;

/// Shorter spells answer no roll call, so a job that is at work never pays for one.
constexpr auto long_spell = 100ms;

const Informant* informant = nullptr;
Serial spell = 0;
/// Read from the clock by the spell's first roll call.
constinit std::optional<os::Clock::time_point> spell_noticed;
Serial surveyed = 0;
/// The roll call that was on the board before this thread's latest look, and the last one that it answered.
constinit thread_local Serial heard = 0;
constinit thread_local Serial answered = 0;

/// The threads that have answered one roll call within one spell. A process is stuck only if that is all of them.
struct Muster {
    Serial roll_call = 0;
    Serial spell = 0;
    int threads = 1;
    int stuck = 0;
} muster;

bootstrap::NodeShare& own_share() {
    static bootstrap::NodeShare& share = Job::current().own_share();
    return share;
}

bootstrap::Board::Rank& own_row() {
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
    if (wakeup == Wakeup::timeout || bootstrap::OutsideHelp::may_come())
        return "may be ended from outside";
    if (wakeup == Wakeup::variable && own_share().board()->has_forked)
        return "a forked child may write the variable";
    if (wakeup == Wakeup::variable && os::handles_asynchronous_signals())
        return "a signal handler may write the variable";
    if (flow_control::may_raise_limit())
        return "is about to take more messages";
    if (const transport::Network* network = Endpoint::get().network(); network && network->has_backlog())
        return "the network is busy";
    return settings().detect_deadlocks ? "" : "TUTTI_DETECT_DEADLOCKS is 0";
}

bool has_new_survey() {
    return own_share().board()->survey.load(std::memory_order_relaxed) != surveyed;
}

/// A report that cannot be made must not fail the program's call.
[[gnu::cold]] void answer_survey(std::string_view remark) try {
    surveyed = own_share().board()->survey;
    const Call* call = Call::current();
    bootstrap::Stance stance{.call = call ? call->name() : "a wait",
                             .site = bootstrap::Site::of_call(call ? call->site() : nullptr),
                             .remark = std::string(remark)};
    Account account;
    if (const Subject* subject = Subject::awaited())
        account = subject->account();
    else if (informant)
        account = informant->account_of(stance.call);
    stance.arguments = std::move(account.arguments);
    stance.hint = flow_control::holds_senders_back() ? flow_control::hint() : std::move(account.hint);
    if (informant)
        stance.acquaintances = informant->acquaintances();
    bootstrap::post_stance(own_share(), Job::current().self().rank, surveyed, stance);
} catch (const std::exception&) {
}

bool is_spell_long() {
    const os::Clock::time_point now = os::Clock::now();
    if (!spell_noticed)
        spell_noticed = now;
    return now - *spell_noticed >= long_spell;
}

/// What a report says beside this thread's wait.
std::string remark(Wakeup wakeup) {
    if (const std::string_view reason = excuse(wakeup); !reason.empty())
        return std::string(reason);
    if (count_callers(wakeup) == 1)
        return {};
    return own_row().stuck_spell == spell ? fmt::format("all {} threads wait", muster.threads) : "has other threads";
}

void answer_roll_call(Wakeup wakeup) {
    answered = heard;
    // A thread that has ended may have sent something first.
    if (const int threads = count_callers(wakeup); std::exchange(muster.threads, threads) != threads)
        ++spell;
    if (muster.roll_call != heard || muster.spell != spell)
        muster = {heard, spell, muster.threads};
    const bool is_stuck = excuse(wakeup).empty() && ++muster.stuck == muster.threads;
    // The job may be about to be killed, and what the program printed last is the best clue.
    if (is_stuck && ::ftrylockfile(stdout) == 0) {
        std::fflush(stdout);
        ::funlockfile(stdout);
    }
    own_row().stuck_spell = is_stuck ? spell : 0;
    own_row().roll_call = heard;
}

/// A process that was started alone has nobody to call the roll until it starts a launcher.
void seek_launcher(Wakeup wakeup) try {
    static bool has_tried = false;
    if (has_tried || !is_spell_long())
        return;
    spell_noticed.reset();
    has_tried = excuse(wakeup).empty() && count_callers(wakeup) == 1;
    if (has_tried)
        Job::current().launcher();
} catch (const Error&) { // The wait goes on unwatched.
}

} // namespace

void set_informant(const Informant& new_informant) {
    informant = &new_informant;
}

void begin_spell() {
    ++spell;
    spell_noticed.reset();
}

bool answer_from_wait(Wakeup wakeup) {
    const bootstrap::Board& board = own_share().board();
    // Read first: a survey that came before the roll call is then answered before it.
    const Serial roll_call = board->roll_call;
    if (has_new_survey())
        answer_survey(remark(wakeup));
    if (roll_call == 0 && board->launcher_pid == 0)
        seek_launcher(wakeup);
    if (roll_call == answered || !is_spell_long())
        return false;
    if (std::exchange(heard, roll_call) != roll_call)
        return true;
    answer_roll_call(wakeup);
    return false;
}

void answer_from_poll() {
    if (has_new_survey()) [[unlikely]]
        answer_survey("polling");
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
