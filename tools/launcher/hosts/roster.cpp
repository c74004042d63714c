#include "launcher/hosts/roster.hpp"

#include "base/spelling.hpp"
#include "launcher/hosts/host_list.hpp"
#include "launcher/hosts/mapping.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <filesystem>

namespace tutti::launcher {
namespace {

/// The same for every name of this host.
std::string key_of(std::string_view host) {
    static const std::string own = lower_case(os::host_name());
    const std::string key = lower_case(host.substr(host.find('@') + 1));
    return key == "localhost" || key == "127.0.0.1" || key == "::1" || key == own.substr(0, own.find('.')) ? own : key;
}

int size_of(const runtime::JobPlan& plan) {
    Count size = 0;
    for (const runtime::Program& program : plan.programs) {
        if (program.count < 0)
            fail(ErrorClass::arg, "cannot start {} copies of '{}'", program.count, program.command);
        size += program.count;
    }
    if (size < 1 || size > runtime::most_ranks)
        fail(ErrorClass::spawn, "a job has from 1 to {} ranks, not {}", runtime::most_ranks, size);
    return static_cast<int>(size);
}

} // namespace

bool names_this_host(std::string_view host) {
    return key_of(host) == key_of("localhost");
}

Roster::Roster(runtime::Shape shape) : shape_(shape), hosts_{os::host_name()} {
    daemons_.emplace(key_of(hosts_.front()), root_daemon);
}

void Roster::learn_from(const runtime::JobPlan& first) {
    agent_ = first.agent;
    // Daemons start elsewhere than in this folder.
    if (!agent_.empty() && agent_.front().find('/') != std::string::npos && !agent_.front().starts_with('/'))
        agent_.front() = fmt::format("{}/{}", os::current_directory(), agent_.front());
    may_leave_host_ = !agent_.empty() || std::ranges::any_of(first.hosts, [this](const std::string& host) {
        return !daemons_.contains(key_of(host));
    });
}

void Roster::place(runtime::JobPlan& plan, DaemonId home) const {
    const int size = size_of(plan);
    if (!plan.hosts.empty()) {
        if (!plan.layout.is_sound(size) || plan.layout.size() != size ||
            plan.layout.node_count() > std::ssize(plan.hosts))
            fail(ErrorClass::arg, "the job's layout does not fit its ranks and hosts");
        return;
    }
    std::vector<int> node_of_rank;
    std::map<std::string, int> nodes;
    const auto add_ranks = [&](const std::string& host, int count) {
        if (count == 0)
            return;
        const auto [known, is_new] = nodes.emplace(key_of(host), plan.hosts.size());
        node_of_rank.insert(node_of_rank.end(), static_cast<std::size_t>(count), known->second);
        if (is_new)
            plan.hosts.push_back(host);
    };
    for (const runtime::Program& program : plan.programs) {
        if ((program.hosts.empty() && program.host_file.empty()) || program.count == 0) {
            add_ranks(host_of(home), program.count);
            continue;
        }
        const HostList list = program.hosts.empty()
                                  ? HostList::read_file(std::filesystem::path(plan.directory) / program.host_file)
                                  : HostList::parse(program.hosts);
        for (const Host& host : list.hosts())
            if (!may_leave_host_ && !daemons_.contains(key_of(host.name)))
                fail(ErrorClass::spawn, "cannot run '{}' on '{}': give mpiexec --launch-agent to let jobs leave {}",
                     program.command, host.name, hosts_.front());
        const RankMap map = map_ranks(std::array{Demand{&list, program.count}}, {});
        for (const int host : map.host_of_rank)
            add_ranks(map.hosts.at(static_cast<std::size_t>(host)).login(), 1);
    }
    plan.layout = runtime::Layout::of(node_of_rank);
}

std::vector<runtime::Posting> Roster::post(const runtime::JobPlan& plan, DaemonId preferred) {
    std::vector<runtime::Posting> postings;
    std::set<DaemonId> taken;
    for (int node = 0; node < plan.layout.node_count(); ++node) {
        const std::string& host = plan.hosts.at(static_cast<std::size_t>(node));
        if (plan.layout.size_of(node) == 0)
            continue;
        std::optional<DaemonId> daemon;
        for (auto [next, end] = daemons_.equal_range(key_of(host)); next != end; ++next)
            if (!taken.contains(next->second) && !is_lost(next->second) && (!daemon || next->second == preferred))
                daemon = next->second;
        postings.push_back({daemon ? *daemon : add_daemon(host), node, host});
        taken.insert(postings.back().daemon);
    }
    return postings;
}

DaemonId Roster::add_daemon(const std::string& host) {
    const auto daemon = static_cast<DaemonId>(hosts_.size());
    if (is_lost(daemon))
        fail(ErrorClass::spawn, "cannot start a daemon on {}: the node that would start it has been lost", host);
    hosts_.push_back(host);
    daemons_.emplace(key_of(host), daemon);
    return daemon;
}

void Roster::note_dead_rank(DaemonId daemon) {
    lost_.push_back(daemon);
}

bool Roster::is_lost(DaemonId daemon) const {
    return std::ranges::any_of(lost_, [&](DaemonId lost) { return shape_.is_under(daemon, lost); });
}

} // namespace tutti::launcher
