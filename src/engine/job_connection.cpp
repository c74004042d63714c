#include "engine/job_connection.hpp"

#include "base/immortal.hpp"
#include "engine/channel.hpp"
#include "engine/fault/failures.hpp"
#include "engine/progress/wait.hpp"
#include "os/descriptor.hpp"
#include "runtime/job.hpp"
#include "runtime/process_table.hpp"

#include <algorithm>
#include <optional>

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using runtime::Job;
using runtime::ProcessTable;

constexpr auto time_between_looks = 100ms;
/// A launcher that knows of the connection has ended this job long before, and has the better message.
constexpr auto time_for_launcher = 800ms;

struct Relation {
    int connections = 0;
    Parting parting = Parting::stay_connected;
    std::optional<os::Deadline> found_dead;

    bool has_parted() const { return connections == 0 && parting == Parting::disconnect; }
};

std::map<JobId, Relation>& relations() {
    static Immortal<std::map<JobId, Relation>> all;
    return *all;
}

class Forgetting final : public DeferredTask {
public:
    void run() override {
        is_scheduled = false;
        forget_parted_jobs();
    }

    bool is_scheduled = false;
};

constinit Forgetting forgetting;

/// A parent or a child has this job's launcher, which can so tell whether a wait for it is a deadlock.
bool is_kin(JobId id) {
    Job& job = Job::current();
    const runtime::NodeShare* share = job.has_ended(id) ? nullptr : job.node_share(id);
    return id == job.parent() || (share && share->control_block()->parent == job.self().job);
}

} // namespace

JobConnection::JobConnection(const ProcessSet& some, const ProcessSet& others) {
    std::vector<JobId> jobs = some.other_jobs();
    // A job that is in both is bound twice, which does no harm.
    if (&others != &some)
        for (const JobId job : others.other_jobs())
            jobs.push_back(job);
    bind(std::move(jobs));
}

void JobConnection::bind(std::vector<JobId> jobs) {
    // First whatever can throw.
    for (const JobId job : jobs) {
        if (!watch_for_failures(job))
            continue;
        if (const runtime::NodeShare* share = Job::current().hold(job); share && relations()[job].connections == 0)
            ProcessTable::current().add_neighbour(job, share->job_size());
        if (Job::current().reaches_beyond_node(job))
            Channel::get().open_network();
    }
    jobs_ = std::move(jobs);
    for (const JobId job : jobs_)
        ++relations()[job].connections;
}

void JobConnection::undo(Parting parting) {
    for (const JobId job : jobs_)
        relations()[job].parting = parting;
    unbind();
}

void JobConnection::unbind() {
    for (const JobId job : std::exchange(jobs_, {})) {
        Relation& relation = relations()[job];
        --relation.connections;
        if (relation.has_parted()) {
            Job::current().release(job);
            forget_parted_jobs_soon();
        }
    }
}

void forget_parted_jobs() noexcept {
    std::erase_if(relations(), [](const auto& entry) {
        const JobId job = entry.first;
        if (!entry.second.has_parted() || !Channel::get().try_forget(job))
            return false;
        ProcessTable::current().forget(job);
        stop_watching(job);
        Job::current().detach(job);
        return true;
    });
}

void forget_parted_jobs_soon() {
    if (!std::exchange(forgetting.is_scheduled, true))
        schedule(forgetting);
}

void look_at_connected_jobs() {
    if (relations().empty() && !survives_failures())
        return;
    static os::Deadline next_look;
    const os::Deadline now = os::Clock::now();
    if (now < next_look)
        return;
    next_look = now + time_between_looks;
    if (survives_failures())
        watch_inbox_writers();
    for (auto& [job, relation] : relations()) {
        if (survives_failures() && Job::current().is_gone(job)) {
            lose_job(job);
            relation.parting = Parting::disconnect;
            if (relation.has_parted() && !std::exchange(relation.found_dead, now))
                forget_parted_jobs_soon();
        } else if (!survives_failures() && relation.connections > 0 && Job::current().has_died(job)) {
            // Its launcher ends only the jobs that it had attached, which it may have died too early to do.
            relation.found_dead = relation.found_dead.value_or(now);
            if (now - *relation.found_dead > time_for_launcher)
                Job::current().abort(1, fmt::format("job {:08x}, to which it is connected, has died", job));
        }
    }
}

void wait_for_connected_jobs() {
    // Two processes that go on with OpenSHMEM would each wait for the other.
    const ProcessName self = Job::current().self();
    if (Job::current().own_share().row(self.rank).phase != runtime::Phase::finished)
        return;
    std::vector<JobId> awaited;
    for (const auto& [job, relation] : relations())
        if (!relation.has_parted())
            awaited.push_back(job);
    for (const JobId job : awaited)
        wait_until([job] { return Job::current().has_finished(job); }, is_kin(job) ? Wakeup::memory : Wakeup::timeout);
}

} // namespace tutti::engine
