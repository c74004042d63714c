#include "runtime/pmi/census.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text_hash.hpp"
#include "os/procfs.hpp"
#include "os/system.hpp"
#include "runtime/protocol.hpp"

#include <unistd.h>

namespace tutti::runtime::foreign {
namespace {

std::uint64_t own_node() {
    const std::uint64_t host = mix_text(::geteuid(), os::boot_id() + os::host_name());
    return mix(mix(host, os::namespace_id("net")), os::namespace_id("pid"));
}

constexpr Count fan_in = 32;

/// Where some consecutive ranks run.
struct Survey {
    /// Nodes are numbered in the order of their first ranks.
    Layout layout;
    std::vector<std::uint64_t> nodes;
    std::vector<std::string> hosts;

    static auto wire(auto& self) { return std::tie(self.layout, self.nodes, self.hosts); }
};

std::string survey_topic(Count ranks) {
    return fmt::format("survey{}", ranks);
}

Survey read_survey(Exchange& exchange, int first, Count ranks) {
    if (ranks > 1)
        return exchange.read<Survey>(first, survey_topic(ranks));
    const Arrival alone = arrival_of(exchange, first);
    return {Layout::on_one_node(1), {alone.node}, {alone.host}};
}

/// Joins the surveys of `ranks_each` ranks, from `first` to `end`.
Survey merge_surveys(Exchange& exchange, Count first, Count end, Count ranks_each) {
    Survey whole;
    std::map<std::uint64_t, int> numbers;
    std::vector<Layout::Block> blocks;
    for (; first < end; first += ranks_each) {
        const Survey part = read_survey(exchange, static_cast<int>(first), ranks_each);
        if (!part.layout.is_sound(most_ranks) || part.layout.node_count() != std::ssize(part.nodes) ||
            part.hosts.size() != part.nodes.size())
            fail(ErrorClass::other, "the launcher has garbled what rank {} knows of the nodes", first);
        std::vector<int> renumbered;
        for (std::size_t node = 0; node < part.nodes.size(); ++node) {
            const auto [entry, is_new] = numbers.emplace(part.nodes[node], std::ssize(numbers));
            renumbered.push_back(entry->second);
            if (is_new) {
                whole.nodes.push_back(part.nodes[node]);
                whole.hosts.push_back(part.hosts[node]);
            }
        }
        for (const Layout::Block& block : part.layout.blocks())
            for (int turn = 0; turn < block.rounds * block.nodes; ++turn)
                blocks.push_back({renumbered[block.first_node + turn % block.nodes], 1, block.ranks_per_node});
    }
    whole.layout = Layout::of_runs(blocks);
    return whole;
}

} // namespace

Census take_census(Exchange& exchange, Client::Identity identity, std::vector<std::string>& hosts) {
    const auto [rank, size, app_number] = identity;
    if (rank < 0 || rank >= size || size > most_ranks)
        fail(ErrorClass::other, "the launcher calls this process rank {} of {}, but a job has from 1 to {} ranks", rank,
             size, most_ranks);
    exchange.post("arrival", Arrival{own_node(), ::getpid(), std::max(app_number, 0), os::host_name()});
    exchange.meet();
    for (Count ranks = fan_in; ranks == fan_in || ranks / fan_in < size; ranks *= fan_in) {
        if (rank % ranks == 0) {
            Survey survey = merge_surveys(exchange, rank, std::min<Count>(rank + ranks, size), ranks / fan_in);
            if (ranks < size) {
                exchange.post(survey_topic(ranks), survey);
            } else {
                exchange.post("census",
                              Census{draw_job_id(), survey.layout, static_cast<int>(settings().launch_fanout)});
                hosts = std::move(survey.hosts);
            }
        }
        exchange.meet();
    }
    auto census = exchange.read<Census>(0, "census");
    if (!census.layout.is_sound(most_ranks) || census.layout.size() != size)
        fail(ErrorClass::other, "the ranks disagree on the job's size, which the launcher gave here as {}", size);
    return census;
}

Arrival arrival_of(Exchange& exchange, int rank) {
    return exchange.read<Arrival>(rank, "arrival");
}

} // namespace tutti::runtime::foreign
