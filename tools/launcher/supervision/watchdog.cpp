#include "launcher/supervision/watchdog.hpp"

#include "base/settings.hpp"
#include "runtime/hang/report.hpp"

#include <algorithm>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

/// A little longer than a waiting rank sleeps.
constexpr auto period = 250ms;
/// The first round shows that all wait, and the second that nobody outside is left who could send. The third shows
/// that all have looked since, and the fourth that they have seen what that look did.
constexpr int rounds_for_proof = 4;
constexpr auto patience_with_census = 2s;
constexpr int deadlock_status = 1;
constexpr int timeout_status = ETIMEDOUT;

} // namespace

Watchdog::Watchdog(EventLoop& loop, runtime::Branch& branch, CensusTaker& census, Supervisor& supervisor)
    : loop_(loop), branch_(branch), census_(census), supervisor_(supervisor) {
    loop_.after(0ms, [this] { send_probe({}); });
}

void Watchdog::limit_time(std::chrono::seconds limit) {
    const auto end = [this, limit](const Census& census) {
        if (!std::exchange(has_timed_out_, true))
            end_jobs(timeout_status, fmt::format("timeout: the job has run for its {} s", limit.count()), census);
    };
    loop_.after(limit, [this, end] {
        is_ending_ = true;
        branch_.send(every_daemon, Topic::state_query, 0, Querier::watchdog);
        loop_.after(runtime::query_time, [this, end] { census_.take({.wants_ranks = true}, end); });
        // A daemon that is silent, or has left, never answers.
        loop_.after(runtime::query_time + patience_with_census, [end] { end({}); });
    });
}

void Watchdog::send_probe(const Census& census) {
    DeadlockProbe call{deadlock_probe_};
    for (const JobCensus& count : census.jobs)
        if (const JobRecord* job = supervisor_.find(count.job);
            job && count.finished + std::ssize(job->lost_ranks) >= job->outline.layout.size())
            call.finished.push_back(count.job);
    branch_.send(every_daemon, Topic::deadlock_probe, 0, call);
    loop_.after(period, [this] { count_answers(); });
}

void Watchdog::count_answers() {
    census_.take({deadlock_probe_, quiet_rounds_ > 0}, [this](const Census& census) {
        if (is_ending_)
            return;
        supervisor_.judge_absences(census);
        judge_answers(census);
        judge_stillness(census);
        send_probe(census);
    });
}

/// A deadlock probe stays open until every rank has answered it, so a rank that works or is stopped holds off any
/// verdict.
void Watchdog::judge_answers(const Census& census) {
    const Tally& tally = census.tally;
    if (!tally.is_complete)
        return;
    if (!tally.are_all_stuck || tally.ranks == 0)
        quiet_rounds_ = 0;
    else if (quiet_rounds_ > 0 && tally == last_tally_)
        quiet_rounds_ = may_hear_from_strangers(census) ? 0 : quiet_rounds_ + 1;
    else
        quiet_rounds_ = 1;
    last_tally_ = tally;
    // A connection that still lives delivers, or fails, well within this.
    const std::chrono::seconds patience_with_network(3 * settings().link_timeout);
    if (quiet_rounds_ == rounds_for_proof && tally.packet_balance == 0)
        end_jobs(deadlock_status, "deadlock: every rank waits, and no message is in flight", census);
    else if (quiet_rounds_ == rounds_for_proof + patience_with_network / period)
        end_jobs(
            deadlock_status,
            fmt::format("every rank has waited for {} s, and a message that was sent over the network has not arrived",
                        patience_with_network.count()),
            census);
    else if (quiet_rounds_ == 1)
        branch_.send(every_daemon, Topic::state_query, 0, Querier::watchdog);
    ++deadlock_probe_;
}

/// Whether some rank shares a communicator with a running job of another launcher's, or has failed to say.
bool Watchdog::may_hear_from_strangers(const Census& census) const {
    std::set<JobId> acquaintances;
    for (const auto& [process, rank] : census.ranks) {
        if (rank.pid != 0 && !rank.has_answered)
            return true;
        acquaintances.insert(rank.wait_state.acquaintances.begin(), rank.wait_state.acquaintances.end());
    }
    return std::ranges::any_of(acquaintances, [this](JobId job) { return !supervisor_.find(job); });
}

void Watchdog::judge_stillness(const Census& census) {
    if (!census.tally.is_complete || has_voiced_suspicion_ || settings().standstill_seconds == 0)
        return;
    const bool has_changed = std::exchange(last_stillness_, census.stillness) != census.stillness;
    if (has_changed || !census.stillness.are_all_still || census.tally.are_all_stuck)
        still_since_ = os::Clock::now();
    if (os::Clock::now() - still_since_ < std::chrono::seconds(settings().standstill_seconds))
        return;
    has_voiced_suspicion_ = true;
    const std::string heading =
        fmt::format("suspected deadlock: every rank has waited for {} s, and no thread works; another thread could "
                    "still wake, so the job goes on",
                    settings().standstill_seconds);
    const auto report = [this, heading](const Census& ranks) {
        if (may_hear_from_strangers(ranks))
            return;
        make_report(heading, ranks, [this](const std::string& text) {
            if (supervisor_.has_jobs() && !is_ending_)
                supervisor_.report(text);
        });
    };
    branch_.send(every_daemon, Topic::state_query, 0, Querier::watchdog);
    loop_.after(runtime::query_time, [this, report] { census_.take({.wants_ranks = true}, report); });
}

void Watchdog::make_report(const std::string& heading, Census census,
                           const std::function<void(const std::string&)>& handler) {
    const auto ranks = std::make_shared<std::optional<Census>>(std::move(census));
    const auto finish = [this, heading, ranks, handler](const Census& unwound) {
        if (std::optional<Census> whole = std::exchange(*ranks, {}); whole) {
            whole->stacks = unwound.stacks;
            handler(draw_report(heading, *whole));
        }
    };
    // If a daemon has not described its ranks, it will not send stacks either.
    if ((*ranks)->ranks.empty())
        return finish({});
    census_.take({.wants_stacks = true}, finish);
    loop_.after(2 * runtime::patience_with_stacks + patience_with_census, [finish] { finish({}); });
}

std::string Watchdog::draw_report(const std::string& heading, const Census& census) const {
    std::string report = heading;
    std::string trees;
    const std::vector<JobId> jobs = supervisor_.job_ids();
    for (const JobId id : jobs) {
        const runtime::JobDescription job = supervisor_.describe(id, census);
        const std::string name = jobs.size() > 1 || job.parent != 0
                                     ? fmt::format("{}job {:08x}:", job.parent != 0 ? "spawned " : "", id)
                                     : "";
        report += (name.empty() ? "" : "\n" + name) + draw_hang_report(job);
        if (const std::string tree = draw_stacks(job.stacks); !tree.empty())
            trees += fmt::format("\ntutti: {}{}", name.empty() ? "" : name + " ", tree);
    }
    return report + trees;
}

void Watchdog::end_jobs(int status, const std::string& heading, const Census& census) {
    is_ending_ = true;
    make_report(heading, census, [this, status](const std::string& text) { supervisor_.fail_all({status, text}); });
}

} // namespace tutti::launcher
