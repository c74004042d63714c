// Usage: profiler_tree NODES RANKS_PER_NODE STEPS
// Profiles a simulated job in one process, and prints what reaches the root as NAME=VALUE. The analysis, the three
// passes and the report are the product's own, and each message is encoded as for a link. The ranks lie in a periodic
// grid. In each step they compute, exchange halos with six neighbours and reduce; one of them computes for twice as
// long.
#include "base/settings.hpp"
#include "base/text.hpp"
#include "profiler/reduction/reduction.hpp"
#include "profiler/report/report.hpp"
#include "runtime/daemon_tree/control_message.hpp"

#include <cmath>
#include <cstring>
#include <ctime>

namespace {

using namespace tutti;
using namespace tutti::profiler;
using profile::Event;

constexpr JobId job = 1;
constexpr Nanoseconds step_length = 250 * microsecond;
constexpr Nanoseconds work = 100 * microsecond;
enum Site : std::uint16_t { irecv, isend, waitall, allreduce };

const std::array<profile::CallSite, 4> sites{{{"MPI_Irecv", Category::point_to_point},
                                              {"MPI_Isend", Category::point_to_point},
                                              {"MPI_Waitall", Category::point_to_point},
                                              {"MPI_Allreduce", Category::collective}}};

struct Model {
    int ranks() const { return nodes * ranks_per_node; }
    int slow_rank() const { return 2 * ranks() / 3; }
    int neighbour(int rank, int side) const {
        const int stride = std::array{1, edge, edge * edge}[side / 2];
        return (rank + (side % 2 == 0 ? stride : ranks() - stride)) % ranks();
    }
    Nanoseconds work_of(int rank, int step) const {
        return (rank == slow_rank() ? 2 * work : work) + static_cast<Nanoseconds>(mix(rank, step) % (work / 20));
    }

    /// A tick is a nanosecond.
    void add_step(std::vector<Event>& events, int rank, int step) const {
        const Nanoseconds start = second + step * step_length;
        Nanoseconds now = start + work_of(rank, step);
        const auto call = [&](Site site, Nanoseconds end, Event event) {
            event.begin = std::exchange(now, end);
            event.end = end;
            event.site = site;
            events.push_back(event);
        };
        Nanoseconds last_send = now;
        for (int side = 0; side < 6; ++side) {
            const auto request = static_cast<std::uint32_t>(side + 1);
            call(irecv, now + 50, {.peer = profile::nobody, .request = request, .deed = Deed::posted});
            call(isend, now + 50,
                 {.context = 1, .bytes = 8192, .peer = neighbour(rank, side), .tag = side, .deed = Deed::sent});
            last_send = std::max(last_send, start + work_of(neighbour(rank, side), step));
        }
        for (int side = 0; side < 6; ++side)
            events.push_back({.context = 1,
                              .bytes = 8192,
                              .peer = neighbour(rank, side),
                              .tag = side ^ 1,
                              .request = static_cast<std::uint32_t>(side + 1),
                              .deed = Deed::received});
        call(waitall, last_send + 5 * microsecond, {});
        call(allreduce, start + step_length, {.context = 1, .bytes = 8, .peer = profile::nobody, .deed = Deed::met});
    }

    std::vector<ProcessFigures> analyse(int node) const {
        constexpr std::size_t piece = 1024;
        Analysis analysis;
        for (int rank = node * ranks_per_node; rank < (node + 1) * ranks_per_node; ++rank) {
            Track& track = *analysis.add_track({{job, rank}, 0, ranks()}).second;
            std::vector<Event> events;
            for (const profile::CallSite& site : sites) {
                const std::string text = wire::encode(site);
                events.push_back({.bytes = std::ssize(text), .deed = Deed::named_site});
                std::memcpy(&events.emplace_back(), text.data(), text.size());
            }
            for (int step = 0; step < steps; ++step) {
                add_step(events, rank, step);
                if (events.size() >= piece || step == steps - 1) {
                    track.take(events, {});
                    events.clear();
                }
            }
        }
        return analysis.snapshot();
    }

    int nodes;
    int ranks_per_node;
    int steps;
    int edge = static_cast<int>(std::cbrt(ranks()));
};

/// Only the nodes on one way down from the root are held at a time, so the second pass analyses each again.
class Tree {
public:
    explicit Tree(const Model& model) : model_(model), surveys_(static_cast<std::size_t>(model.nodes)) {
        for (Sites all; const profile::CallSite& site : sites)
            names_.lines[all.add(site)] = {site.call, site.category, "halo.c"};
    }

    Report report() {
        for (int node = model_.nodes - 1; node > 0; --node)
            surveys_[node] = wire::encode(reduction_of(node).survey());
        auto [extent, summary] = summarise(0, {});
        return for_node(0, [&, &extent = extent, &summary = summary] {
            return make_report(extent, std::move(summary), {.exit_status = 0});
        });
    }

    /// Over the root's links, and its time apart from analysing its own ranks' events.
    Count bytes_in = 0;
    Count bytes_out = 0;
    std::clock_t root_time = 0;

private:
    std::vector<int> children_of(int node) const {
        std::vector<int> children;
        for (int other = node + 1; other < model_.nodes; ++other)
            if (shape_.parent_of(other) == node)
                children.push_back(other);
        return children;
    }

    template <typename Work>
    auto for_node(int node, Work work) -> decltype(work()) {
        const std::clock_t start = std::clock();
        auto result = work();
        root_time += node == 0 ? std::clock() - start : 0;
        return result;
    }

    Reduction reduction_of(int node) {
        std::vector<ProcessFigures> own = model_.analyse(node);
        return for_node(node, [&] {
            Reduction reduction(std::move(own), 0);
            for (const int child : children_of(node)) {
                bytes_in += node == 0 ? std::ssize(surveys_[child]) : 0;
                reduction.add_child(wire::decode<Survey>(surveys_[child]));
            }
            return reduction;
        });
    }

    std::pair<Extent, Summary> summarise(int node, const Briefing& briefing) {
        Reduction reduction = reduction_of(node);
        Summary summary = for_node(node, [&] {
            reduction.take(briefing);
            return reduction.summarise(node, names_);
        });
        for (std::size_t number = 0; const int child : children_of(node)) {
            const std::string down = for_node(node, [&] { return wire::encode(reduction.briefing_for(number++)); });
            const std::string up = wire::encode(summarise(child, wire::decode<Briefing>(down)).second);
            bytes_out += node == 0 ? std::ssize(down) : 0;
            bytes_in += for_node(node, [&] {
                summary.merge(wire::decode<Summary>(up));
                return node == 0 ? std::ssize(up) : 0;
            });
        }
        return {reduction.extent(), std::move(summary)};
    }

    Model model_;
    runtime::Shape shape_{static_cast<int>(settings().launch_fanout)};
    Names names_;
    std::vector<std::string> surveys_;
};

} // namespace

int main(int argc, char** argv) {
    const auto number = [&](int place) { return place < argc ? parse_integer<int>(argv[place]).value_or(0) : 0; };
    const Model model{number(1), number(2), number(3)};
    if (model.nodes < 1 || model.ranks_per_node < 1 || model.steps < 1) {
        std::fputs("usage: profiler_tree NODES RANKS_PER_NODE STEPS\n", stderr);
        return 2;
    }
    Tree tree(model);
    const Report report = tree.report();
    const auto late = std::ranges::find(report.findings, "late_sender", &Finding::kind);
    const bool has_found = late != report.findings.end() && late->culprits == std::vector{model.slow_rank()};
    Nanoseconds waited = 0;
    for (const CallReport& call : report.calls)
        waited += call.waited;
    fmt::print("ranks={} calls={} root_bytes_in={} root_bytes_out={} root_seconds={:.2f} waiting={:.3f} "
               "found_late_sender={:d} findings={}\n",
               report.size, report.events, tree.bytes_in, tree.bytes_out, ratio(tree.root_time, CLOCKS_PER_SEC),
               ratio(waited, report.total_time()), has_found, report.findings.size());
}
