#include "fault/job_connection.hpp"

#include "fault/monitor.hpp"
#include "runtime/process_table.hpp"

namespace tutti::fault {

using runtime::ProcessTable;

ConnectedJobs& connected_jobs() {
    return Monitor::current().jobs;
}

JobConnection::JobConnection(const engine::ProcessSet& some, const engine::ProcessSet& others) {
    std::vector<JobId> jobs = some.other_jobs();
    // A job that is in both is bound twice, which does no harm.
    if (&others != &some)
        for (const JobId job : others.other_jobs())
            jobs.push_back(job);
    bind(std::move(jobs));
}

void JobConnection::bind(std::vector<JobId> jobs) {
    connected_jobs().add(jobs);
    jobs_ = std::move(jobs);
}

void JobConnection::undo(Parting parting) {
    for (const JobId job : jobs_)
        connected_jobs().relations_[job].parting = parting;
    unbind();
}

void JobConnection::unbind() {
    for (const JobId job : std::exchange(jobs_, {}))
        connected_jobs().remove(job);
}

void ConnectedJobs::add(const std::vector<JobId>& jobs) {
    // First whatever can throw.
    for (const JobId job : jobs) {
        if (!failures_.watch(job))
            continue;
        if (const runtime::NodeShare* share = runtime_.job().hold(job); share && relations_[job].connections == 0)
            runtime_.job().processes().add_neighbour(job, share->job_size());
        if (runtime_.job().reaches_beyond_node(job))
            runtime_.open_network();
    }
    for (const JobId job : jobs)
        ++relations_[job].connections;
}

void ConnectedJobs::remove(JobId job) {
    Relation& relation = relations_[job];
    --relation.connections;
    if (relation.has_parted()) {
        runtime_.job().release(job);
        forget_parted_soon();
    }
}

void ConnectedJobs::forget_parted() noexcept {
    std::erase_if(relations_, [this](const auto& entry) {
        const JobId job = entry.first;
        if (!entry.second.has_parted() || !runtime_.try_forget(job))
            return false;
        runtime_.job().processes().forget(job);
        failures_.stop_watching(job);
        runtime_.job().detach(job);
        return true;
    });
}

void ConnectedJobs::forget_parted_soon() {
    if (!std::exchange(is_scheduled_, true))
        schedule(*this);
}

void ConnectedJobs::run() {
    is_scheduled_ = false;
    forget_parted();
}

void ConnectedJobs::look() {
    using namespace std::chrono_literals;
    constexpr auto time_between_looks = 100ms;
    // A launcher that knows of the connection has ended this job long before, and has the better message.
    constexpr auto time_for_launcher = 800ms;

    const bool survives = runtime_.liveness().survives_failures();
    if (relations_.empty() && !survives)
        return;
    const os::Deadline now = os::Clock::now();
    if (now < next_look_)
        return;
    next_look_ = now + time_between_looks;
    if (survives)
        failures_.watch_inbox_writers();
    for (auto& [job, relation] : relations_) {
        if (survives && runtime_.job().is_gone(job)) {
            failures_.lose_job(job);
            relation.parting = Parting::disconnect;
            if (relation.has_parted() && !std::exchange(relation.found_dead, now))
                forget_parted_soon();
        } else if (!survives && relation.connections > 0 && runtime_.job().has_died(job)) {
            // Its launcher ends only the jobs that it had attached, which it may have died too early to do.
            relation.found_dead = relation.found_dead.value_or(now);
            if (now - *relation.found_dead > time_for_launcher)
                runtime_.job().abort(1, fmt::format("job {:08x}, to which it is connected, has died", job));
        }
    }
}

/// A parent or a child has this job's launcher, which can so tell whether a wait for it is a deadlock.
bool ConnectedJobs::is_kin(JobId id) const {
    runtime::Job& job = runtime_.job();
    const runtime::NodeShare* share = job.has_ended(id) ? nullptr : job.node_share(id);
    return id == job.parent() || (share && share->control_block()->parent == job.self().job);
}

void ConnectedJobs::wait_until_finished() {
    // Two processes that go on with OpenSHMEM would each wait for the other.
    if (runtime_.is_running())
        return;
    std::vector<JobId> awaited;
    for (const auto& [job, relation] : relations_)
        if (!relation.has_parted())
            awaited.push_back(job);
    for (const JobId job : awaited)
        engine::wait_until([&] { return runtime_.job().has_finished(job); },
                           is_kin(job) ? engine::Wakeup::memory : engine::Wakeup::timeout);
}

} // namespace tutti::fault
