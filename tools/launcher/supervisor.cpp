#include "launcher/supervisor.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;
using bootstrap::Outcome;
using bootstrap::Phase;

/// Time for the other ranks of a failed job to say why, and for the first cause of several to become known.
constexpr auto last_words = 100ms;
/// Time between SIGTERM and SIGKILL.
constexpr auto time_to_clean_up = 900ms;
constexpr auto patience_with_absent_rank = 500ms;

} // namespace

Supervisor::Supervisor(EventLoop& loop, Output& output, registry::Replica& replica)
    : loop_(loop), output_(output), replica_(replica) {}

void Supervisor::launch(const bootstrap::JobPlan& plan) {
    start(add(HostedJob(plan, 0)).job);
}

void Supervisor::adopt(JobId id, os::Descriptor arena, os::Descriptor listener) {
    add(HostedJob(id, std::move(arena), std::move(listener)));
}

void Supervisor::spawn(const bootstrap::JobPlan& plan, JobId parent, SpawnHandler handler) {
    Entry& entry = add(HostedJob(plan, parent));
    entry.on_spawned = std::move(handler);
    entry.awaits_parent = true;
    start(entry.job);
}

Supervisor::Entry& Supervisor::add(HostedJob job) {
    const JobId id = job.id();
    replica_.add_job(id, job.size());
    return jobs_.emplace(id, Entry{std::move(job)}).first->second;
}

void Supervisor::start(HostedJob& job) {
    update_crowding(job.size());
    try {
        job.start(output_, ranks_open_file_limit_);
    } catch (const Error& error) {
        job.send_signal(SIGKILL);
        fail_job(job.id(), {1, error.what()});
    }
}

HostedJob* Supervisor::find(JobId id) {
    const auto found = jobs_.find(id);
    return found == jobs_.end() ? nullptr : &found->second.job;
}

void Supervisor::for_each_job(const std::function<void(HostedJob&)>& visit) {
    for (auto& [id, entry] : jobs_)
        visit(entry.job);
}

void Supervisor::reap_children() {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;)
        for (auto& [id, entry] : jobs_)
            if (const std::optional<int> rank = entry.job.take_exit(child))
                handle_exit(entry, *rank, child, status);
    update_crowding();
}

void Supervisor::handle_exit(Entry& entry, int rank, pid_t process, int status) {
    HostedJob& job = entry.job;
    replica_.end({job.id(), rank});
    const std::optional<Failure> failure = job.judge_exit(rank, process, status);
    has_survivor_ |= !failure && !job.has_lost(rank);
    if (failure && WIFEXITED(status) && job.phase(rank) == Phase::finished) {
        // Nobody waits for a rank that has finalized, so the others may finish their work.
        if (!job.is_failing() && last_failure_.first != job.id())
            record(job, *failure);
    } else if (failure) {
        // A rank may outlive its wrapper, and is lost only when its lifeline breaks.
        const bool is_wrapped = job.phase(rank) == Phase::started && job.share().row(rank).pid != process;
        if (!is_wrapped || !job.board()->survives_losses)
            handle_death(entry, rank, *failure);
        else
            first_loss_status_ = first_loss_status_.value_or(failure->status);
    } else if (entry.on_spawned && !entry.arrived.contains(rank)) {
        fail_job(job.id(), {1, fmt::format("{} exited without calling MPI_Init", job.name_of(rank))});
    } else if (job.phase(rank) == Phase::not_started && job.running() > 0) {
        watch_for_abandoned_ranks({job.id(), rank});
    }
}

void Supervisor::handle_death(Entry& entry, int rank, const Failure& failure) {
    HostedJob& job = entry.job;
    if (!job.board()->survives_losses || job.is_failing() || entry.on_spawned)
        return fail_job(job.id(), failure);
    if (job.has_lost(rank))
        return;
    output_.report(failure.message + "; the job goes on without it");
    first_loss_status_ = first_loss_status_.value_or(failure.status);
    note_loss(job, rank);
}

void Supervisor::note_loss(HostedJob& job, int rank) {
    if (job.has_lost(rank))
        return;
    job.board().note_loss(rank);
    for_each_job(&HostedJob::wake_ranks);
}

/// A job in which nobody uses MPI is fine. One in which only some do would wait for the others for ever.
void Supervisor::watch_for_abandoned_ranks(ProcessName absent) {
    later(patience_with_absent_rank, absent.job, [this, absent](Entry& entry) {
        if (!entry.job.is_inside_mpi())
            watch_for_abandoned_ranks(absent);
        else if (entry.job.phase(absent.rank) == Phase::not_started)
            fail_job(absent.job, {1, fmt::format("{} exited without calling MPI_Init, which other ranks have called",
                                                 entry.job.name_of(absent.rank))});
    });
}

void Supervisor::retire_jobs() {
    for (auto next = jobs_.begin(); next != jobs_.end();) {
        const HostedJob& job = (next++)->second.job;
        if (job.running() > 0)
            continue;
        const JobId id = job.id();
        if (!job.is_failing())
            job.board()->outcome = Outcome::ended;
        replica_.end({id, registry::any_rank});
        for (auto& [other, entry] : jobs_)
            if (entry.awaits_parent && entry.job.board()->parent == id)
                fail_job(other, {});
        retired_packet_balance_ += job.packet_balance();
        jobs_.erase(id);
    }
}

void Supervisor::interrupt(int signal) {
    for (auto& [id, entry] : jobs_)
        if (!entry.job.is_singleton())
            fail_job(id, {128 + signal, entry.job.board()->parent == 0
                                            ? fmt::format("ending the job on {}", os::describe_signal(signal))
                                            : ""});
    exit_status_ = exit_status_.value_or(128 + signal);
}

void Supervisor::fail_job(JobId id, const Failure& failure) {
    const auto found = jobs_.find(id);
    if (found == jobs_.end() || found->second.job.is_failing())
        return;
    Entry& entry = found->second;
    entry.job.board()->outcome = Outcome::failed;
    stop(entry.job);
    if (!entry.on_spawned)
        return record(entry.job, failure);
    // The parent gets an error and lives on, though some of the children may have attached it.
    std::exchange(entry.on_spawned, nullptr)(id, failure);
    if (const auto parent = jobs_.find(entry.job.board()->parent); parent != jobs_.end())
        std::erase_if(parent->second.lost_holders, [id](ProcessName holder) { return holder.job == id; });
}

void Supervisor::fail_all(const Failure& failure) {
    if (std::ranges::all_of(jobs_, [](const auto& each) { return each.second.job.is_failing(); }))
        return;
    output_.report(failure.message);
    for (auto& [id, entry] : jobs_)
        fail_job(id, {failure.status, ""});
    exit_status_ = exit_status_.value_or(failure.status);
}

void Supervisor::record(const HostedJob& job, const Failure& failure) {
    if (!failure.message.empty())
        output_.report(failure.message);
    last_failure_ = {job.id(), failure.status};
    if (job.board()->parent == 0 && !exit_status_)
        exit_status_ = failure.status;
}

void Supervisor::stop(HostedJob& job) {
    later(last_words, job.id(), [](Entry& entry) { entry.job.send_signal(SIGTERM); });
    later(last_words + time_to_clean_up, job.id(), [](Entry& entry) { entry.job.send_signal(SIGKILL); });
}

void Supervisor::note_hold(JobId held, ProcessName holder) {
    if (Entry& entry = jobs_.at(held); entry.job.board()->parent == holder.job)
        entry.awaits_parent = false;
    const auto child = jobs_.find(holder.job);
    if (child == jobs_.end() || !child->second.on_spawned)
        return;
    child->second.arrived.insert(holder.rank);
    if (std::ssize(child->second.arrived) == child->second.job.size())
        std::exchange(child->second.on_spawned, nullptr)(holder.job, std::nullopt);
}

void Supervisor::note_lost_holder(JobId held, ProcessName holder) {
    jobs_.at(held).lost_holders.push_back(holder);
    // A process's sockets close before its status is known, and the status makes the better message.
    later(last_words, held, [this](Entry& entry) {
        if (entry.lost_holders.empty())
            return;
        const ProcessName lost = entry.lost_holders.front();
        if (lost.job == last_failure_.first)
            return fail_job(entry.job.id(), {std::max(last_failure_.second, 1), ""});
        if (entry.job.board()->survives_losses) {
            entry.lost_holders.erase(entry.lost_holders.begin());
            return entry.job.wake_ranks();
        }
        fail_job(entry.job.id(), {1, fmt::format("{} ended while connected to job {:08x}, which ends with it",
                                                 registry::describe(lost), entry.job.id())});
    });
}

void Supervisor::note_singleton_end(JobId id) {
    HostedJob& job = jobs_.at(id).job;
    job.take_exit(job.share().row(0).pid);
    if (job.phase(0) == Phase::started)
        fail_job(id, {});
}

void Supervisor::note_wrapped_end(ProcessName process) {
    replica_.end(process);
    // The wrapper usually exits too, with a status that says more.
    const HostedJob* job = find(process.job);
    later(job && job->board()->survives_losses ? 0ms : 2 * last_words, process.job, [this, process](Entry& entry) {
        const int rank = process.rank;
        if (entry.job.phase(rank) == Phase::started)
            handle_death(entry, rank,
                         {1, fmt::format("{} (pid {}) ended without calling MPI_Finalize", entry.job.name_of(rank),
                                         entry.job.share().row(rank).pid.load())});
    });
}

void Supervisor::set_visitors(int count) {
    if (std::exchange(visitors_, count) != count)
        update_crowding();
}

void Supervisor::later(std::chrono::milliseconds delay, JobId id, std::function<void(Entry&)> action) {
    loop_.after(delay, [this, id, action = std::move(action)] {
        if (const auto found = jobs_.find(id); found != jobs_.end())
            action(found->second);
    });
}

void Supervisor::update_crowding(int starting) {
    int processes = starting + visitors_;
    for_each_job([&](HostedJob& job) { processes += job.running(); });
    for_each_job([&](HostedJob& job) { job.board()->is_crowded = processes > cpu_budget_; });
}

} // namespace tutti::launcher
