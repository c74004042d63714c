#include "runtime/pmi/daemon.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "os/net/local_socket.hpp"
#include "os/system.hpp"
#include "runtime/daemon_tree/control_message.hpp"
#include "runtime/identity.hpp"
#include "runtime/pmi/commission.hpp"
#include "runtime/pmi/links.hpp"
#include "runtime/protocol.hpp"

#include <sys/socket.h>

#include <set>

namespace tutti::runtime::foreign {
namespace {

Commission draft_commission(Exchange& exchange, const Census& census, int node) {
    const Layout& layout = census.layout;
    Commission commission{.census = census, .node = node};
    for (int slot = 0; slot < layout.size_of(node); ++slot)
        commission.ranks.push_back(arrival_of(exchange, layout.rank_at(node, slot)));
    return commission;
}

/// The sockets to the node's neighbours in the tree. It meets the other ranks once.
std::map<int, os::Descriptor> link_up(Exchange& exchange, const Census& census, int node) {
    const Shape shape{census.fanout};
    std::vector<int> children;
    for (Count child = Count{node} * shape.fanout + 1;
         child < census.layout.node_count() && std::ssize(children) < shape.fanout; ++child)
        children.push_back(static_cast<int>(child));
    if (census.layout.node_count() == 1) {
        exchange.meet();
        return {};
    }
    Linker linker(node, children);
    if (!children.empty())
        exchange.post("contact", linker.contact());
    exchange.meet();
    std::map<int, os::Descriptor> links;
    if (const int parent = shape.parent_of(node); node != root_daemon)
        links[parent] = linker.call(exchange.read<os::Contact>(census.layout.rank_at(parent, 0), "contact"));
    links.merge(linker.await_children());
    return links;
}

/// The daemon judges crowding by its own CPUs, and spawned ranks inherit them, so it gets those of all the ranks.
os::CpuList cpus_of(const std::vector<Arrival>& ranks) {
    std::set<int> cpus;
    for (const Arrival& rank : ranks)
        for (const int cpu : os::allowed_cpus(rank.pid))
            cpus.insert(cpu);
    return {cpus.begin(), cpus.end()};
}

os::Descriptor hand_over(const Commission& commission) {
    auto [own, theirs] = os::socket_pair();
    std::vector<int> inherited{theirs.get(), commission.listener};
    for (const InheritedLink& link : commission.links)
        inherited.push_back(link.socket);
    run_launcher({std::string(daemon_option), std::to_string(theirs.get())}, inherited, cpus_of(commission.ranks));
    theirs = {};
    if (!os::send_all(own, wire::encode(commission)))
        fail(ErrorClass::other, "{}/bin/mpiexec, which serves this node, has ended at once", os::install_prefix());
    ::shutdown(own.get(), SHUT_WR);
    return std::move(own);
}

} // namespace

os::Descriptor start_daemons(Exchange& exchange, const Census& census, int rank, std::vector<std::string> hosts) {
    if (census.layout.slot_of(rank) != 0) {
        exchange.meet();
        // Hydra's PMI-2 lets a rank through a fence at once, and holds up its reads instead.
        exchange.read<bool>(census.layout.rank_at(census.layout.node_of(rank), 0), "listening");
        return {};
    }
    // With the socket there before the meeting, the other ranks connect at once and wait for their answer.
    const os::Descriptor listener = os::listen_locally(job_socket_name(census.job));
    if (!listener)
        fail(ErrorClass::other,
             "the socket of job {:08x} is taken on {}. Ranks that share a network namespace must "
             "also share their host name and process ids",
             census.job, os::host_name());
    exchange.post("listening", true);
    Commission commission = draft_commission(exchange, census, census.layout.node_of(rank));
    commission.listener = listener.get();
    commission.hosts = std::move(hosts);
    const std::map<int, os::Descriptor> links = link_up(exchange, census, commission.node);
    for (const auto& [node, socket] : links)
        commission.links.push_back({node, socket.get()});
    return hand_over(commission);
}

} // namespace tutti::runtime::foreign
