#include "launcher/watchdog.hpp"

#include "bootstrap/picture.hpp"

#include <algorithm>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

/// A little longer than a waiting rank sleeps.
constexpr auto period = 250ms;
/// The first round shows that all wait, and the second that nobody outside is left who could send. The third shows
/// that all have looked since, and the fourth that they have seen what that look did.
constexpr int rounds_for_proof = 4;
constexpr int deadlock_status = 1;
constexpr int timeout_status = ETIMEDOUT;

} // namespace

Watchdog::Watchdog(EventLoop& loop, Supervisor& supervisor) : loop_(loop), supervisor_(supervisor) {
    loop_.after(0ms, [this] { call_roll(); });
}

void Watchdog::limit_time(std::chrono::seconds limit) {
    loop_.after(limit, [this, limit] {
        is_time_up_ = true;
        start_surveys();
        loop_.after(bootstrap::survey_time, [this, limit] {
            end_jobs(timeout_status, fmt::format("timeout: the job has run for its {} s", limit.count()));
        });
    });
}

void Watchdog::call_roll() {
    if (is_time_up_)
        return;
    judge_answers();
    supervisor_.for_each_job([this](HostedJob& job) { job.board()->roll_call = roll_call_; });
    loop_.after(period, [this] { call_roll(); });
}

/// A roll call stays open until every rank has answered it, so a rank that works or is stopped holds off any verdict.
void Watchdog::judge_answers() {
    Tally tally = count_answers();
    if (!tally.is_complete)
        return;
    if (!tally.are_all_stuck || tally.packet_balance != 0 || tally.spells.empty() || supervisor_.has_visitors())
        quiet_rounds_ = 0;
    else if (quiet_rounds_ > 0 && tally == last_tally_)
        quiet_rounds_ = may_hear_from_strangers() ? 0 : quiet_rounds_ + 1;
    else
        quiet_rounds_ = 1;
    last_tally_ = std::move(tally);
    if (quiet_rounds_ == rounds_for_proof)
        end_jobs(deadlock_status, "deadlock: every rank waits, and no message is in flight");
    else if (quiet_rounds_ == 1)
        start_surveys();
    ++roll_call_;
}

Watchdog::Tally Watchdog::count_answers() const {
    Tally tally{.packet_balance = supervisor_.retired_packet_balance()};
    supervisor_.for_each_job([&](const HostedJob& job) {
        tally.are_all_stuck &= !job.is_failing();
        job.for_each_running([&](int rank) {
            const bootstrap::Board::Rank& row = job.share().row(rank);
            tally.is_complete &= row.roll_call == roll_call_;
            const Serial spell = row.stuck_spell;
            tally.are_all_stuck &= spell != 0;
            tally.spells.push_back({{job.id(), rank}, spell});
        });
        tally.packet_balance += job.packet_balance();
    });
    return tally;
}

/// Whether some rank shares a communicator with a running job of another launcher's, or has failed to say.
bool Watchdog::may_hear_from_strangers() const {
    std::set<JobId> acquaintances;
    bool have_all_said = true;
    supervisor_.for_each_job([&](const HostedJob& job) {
        job.for_each_running([&](int rank) {
            const auto stance = bootstrap::read_stance(job.share(), rank, surveys_.at(job.id()));
            have_all_said &= stance.has_value();
            if (stance)
                acquaintances.insert(stance->acquaintances.begin(), stance->acquaintances.end());
        });
    });
    return !have_all_said || std::ranges::any_of(acquaintances, [this](JobId job) {
        return !supervisor_.find(job) && bootstrap::connect_to_job(job, {});
    });
}

void Watchdog::start_surveys() {
    surveys_.clear();
    supervisor_.for_each_job([this](HostedJob& job) { surveys_[job.id()] = bootstrap::start_survey(job.share()); });
}

void Watchdog::end_jobs(int status, const std::string& heading) {
    std::string report = heading;
    supervisor_.for_each_job([&](const HostedJob& job) {
        if (surveys_.size() > 1 || job.board()->parent != 0)
            report += fmt::format("\n{}job {:08x}:", job.board()->parent != 0 ? "spawned " : "", job.id());
        // A job that is younger than the surveys has answered none.
        const auto survey = surveys_.find(job.id());
        report += draw_picture(job.describe(), job.share(), survey != surveys_.end() ? survey->second : UINT64_MAX);
    });
    supervisor_.fail_all({status, report});
}

} // namespace tutti::launcher
