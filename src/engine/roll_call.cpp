#include "engine/roll_call.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "bootstrap/outside_help.hpp"
#include "bootstrap/stance.hpp"
#include "engine/call.hpp"
#include "engine/endpoint.hpp"

#include <dirent.h>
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
/// The roll call that was on the board before the latest look.
Serial heard = 0;
Serial surveyed = 0;

bootstrap::NodeShare& own_share() {
    static bootstrap::NodeShare& share = *Job::current().node_share(Job::current().self().job);
    return share;
}

bootstrap::Board::Rank& own_row() {
    return own_share().board().rank(Job::current().self().rank);
}

/// True also if there is no telling.
bool program_has_other_threads() {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir("/proc/self/task"), ::closedir);
    int threads = 0;
    while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
        if (const auto thread = parse_integer<pid_t>(entry->d_name)) {
            const std::string name = os::read_file(fmt::format("/proc/self/task/{}/comm", *thread));
            threads += name != "tutti-progress\n" && name != "tutti-sentry\n";
        }
    }
    return threads != 1;
}

/// Why this wait may end even if every other process waits too; empty if it cannot.
std::string_view excuse(Wakeup wakeup) {
    if (wakeup == Wakeup::timeout || bootstrap::OutsideHelp::may_come())
        return "may be ended from outside";
    if (const transport::Network* network = Endpoint::get().network(); network && network->has_backlog())
        return "the network is busy";
    const bool ignores_threads =
        wakeup == Wakeup::doorbell && !Call::is_threaded() && informant && informant->has_one_caller();
    if (!ignores_threads && program_has_other_threads())
        return "has other threads";
    return settings().detect_deadlocks ? "" : "TUTTI_DETECT_DEADLOCKS is 0";
}

bool has_new_survey() {
    return own_share().board()->survey.load(std::memory_order_relaxed) != surveyed;
}

/// A report that cannot be made must not fail the program's call.
[[gnu::cold]] void answer_survey(std::string_view excuse) try {
    surveyed = own_share().board()->survey;
    const Call* call = Call::current();
    bootstrap::Stance stance{.call = call ? call->name() : "a wait",
                             .site = bootstrap::Site::of_call(call ? call->site() : nullptr),
                             .excuse = std::string(excuse)};
    Account account;
    if (const Subject* subject = Subject::awaited())
        account = subject->account();
    else if (informant)
        account = informant->account_of(stance.call);
    stance.arguments = std::move(account.arguments);
    stance.hint = std::move(account.hint);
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

void answer_roll_call(Wakeup wakeup) {
    const bool is_stuck = excuse(wakeup).empty();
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
    has_tried = excuse(wakeup).empty();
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
        answer_survey(excuse(wakeup));
    if (roll_call == 0 && board->launcher_pid == 0)
        seek_launcher(wakeup);
    if (roll_call == own_row().roll_call || !is_spell_long())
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

void count_network_packets(ProcessName peer, int packets) {
    // Each pair of jobs has a weight of its own, so that traffic with a job that the launcher cannot see never
    // makes up for a packet in flight.
    const std::uint64_t weight = mix(peer.job ^ Job::current().self().job, 1) | 1;
    std::atomic<std::uint64_t>& balance = own_row().packet_balance;
    balance.store(balance.load(std::memory_order_relaxed) + weight * static_cast<std::uint64_t>(packets),
                  std::memory_order_relaxed);
}

} // namespace tutti::engine
