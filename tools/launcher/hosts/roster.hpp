#pragma once

#include "launcher/daemon/reports.hpp"

namespace tutti::launcher {

bool names_this_host(std::string_view host);

/// The root's list of daemons: which host each is on, and so which serves each node of a job.
class Roster {
public:
    explicit Roster(runtime::Shape shape);

    /// Takes the first job's agent. Later jobs may go to other hosts only if this one names an agent or another host.
    void learn_from(const runtime::JobPlan& first);
    /// Gives a plan that has no hosts its hosts and layout: its programs' own, and otherwise `home`'s.
    void place(runtime::JobPlan& plan, DaemonId home) const;
    /// A posting for each node that has ranks. A host gets a new daemon unless one of its own is free.
    std::vector<runtime::Posting> post(const runtime::JobPlan& plan, DaemonId preferred);
    void note_dead_rank(DaemonId daemon);

    const std::vector<std::string>& agent() const { return agent_; }
    const std::string& host_of(DaemonId daemon) const { return hosts_.at(static_cast<std::size_t>(daemon)); }
    bool has_daemons() const { return hosts_.size() > 1; }

private:
    bool is_lost(DaemonId daemon) const;
    DaemonId add_daemon(const std::string& host);

    runtime::Shape shape_;
    std::vector<std::string> hosts_;
    std::multimap<std::string, DaemonId> daemons_;
    std::vector<DaemonId> lost_;
    std::vector<std::string> agent_;
    bool may_leave_host_ = false;
};

} // namespace tutti::launcher
