#pragma once

#include "launcher/reports.hpp"

namespace tutti::launcher {

bool names_this_host(std::string_view host);

/// The head's list of stations: which host each is on, and so which serves each node of a job.
class Roster {
public:
    explicit Roster(bootstrap::Shape shape);

    /// Takes the first job's agent. Later jobs may go to other hosts only if this one names an agent or another host.
    void learn_from(const bootstrap::JobPlan& first);
    /// Gives a plan that has no hosts its hosts and layout: its programs' own, and otherwise `home`'s.
    void place(bootstrap::JobPlan& plan, Station home) const;
    /// A posting for each node that has ranks. A host gets a new station unless one of its own is free.
    std::vector<bootstrap::Posting> post(const bootstrap::JobPlan& plan, Station preferred);
    void note_loss(Station station);

    const std::vector<std::string>& agent() const { return agent_; }
    const std::string& host_of(Station station) const { return hosts_.at(static_cast<std::size_t>(station)); }
    bool has_daemons() const { return hosts_.size() > 1; }

private:
    bool is_lost(Station station) const;
    Station add_station(const std::string& host);

    bootstrap::Shape shape_;
    std::vector<std::string> hosts_;
    std::multimap<std::string, Station> stations_;
    std::vector<Station> lost_;
    std::vector<std::string> agent_;
    bool may_leave_host_ = false;
};

} // namespace tutti::launcher
