#include "mpi/check/collectives.hpp"

#include "base/immortal.hpp"
#include "mpi/check/notes.hpp"
#include "mpi/check/watched_request.hpp"

#include <map>

namespace tutti::mpi::check {
namespace {

/// An edge of which one end is known.
struct Meeting {
    std::optional<Contribution> sent;
    std::optional<Expectation> expected;
    Count bytes_expected = 0;
    /// The other calls refuse a wrong size themselves.
    bool compares_sizes = false;
};

struct Records {
    /// How many calls each communicator has had: blocking ones, and the others, which a program may order otherwise.
    std::map<std::pair<engine::ContextId, bool>, std::uint64_t> calls;
    std::map<std::pair<ProcessName, std::uint64_t>, Meeting> meetings;
};

Records& records() {
    static Immortal<Records> all;
    return *all;
}

template <typename Change>
void meet(ProcessName sender, std::uint64_t key, Change change) {
    const auto found = records().meetings.try_emplace({sender, key}).first;
    Meeting& meeting = found->second;
    change(meeting);
    if (!meeting.sent || !meeting.expected)
        return;
    const Count bytes = meeting.sent->bytes;
    if (const Description* sent = description_from(sender, meeting.sent->description)) {
        match(sender, *sent, *meeting.expected, std::min(bytes, meeting.bytes_expected));
        if (meeting.compares_sizes && bytes != meeting.bytes_expected)
            reject_signatures(sender, *sent, *meeting.expected, fmt::format("{} bytes", bytes),
                              fmt::format("{} bytes", meeting.bytes_expected));
    }
    records().meetings.erase(found);
}

/// Gives each edge that has data its key. An empty one is passed over: its far end need not wait for this process, and
/// may have gone.
template <typename Visit>
void for_each_edge(const std::vector<Flows::Edge>& edges, std::uint64_t call, Visit visit) {
    std::map<int, std::uint64_t> turns;
    for (const Flows::Edge& edge : edges)
        if (const std::uint64_t key = mix(call, turns[edge.rank]++); edge.buffer.bytes() > 0)
            visit(edge, key);
}

void announce(Communicator& on, const Flows& flows, bool is_blocking) {
    const std::uint64_t serial = ++records().calls[{on.id(), is_blocking}];
    const std::uint64_t call =
        mix(mix(on.id(), 2 * serial + is_blocking), static_cast<std::uint64_t>(flows.collective));
    const std::string place = wait_detail_of(on).arguments;
    for_each_edge(flows.out, call, [&](const Flows::Edge& edge, std::uint64_t key) {
        engine::Peer& to = on.queues(edge.rank).peer;
        tell(to, {key, describe_to(to, Pattern::of(*edge.buffer.type)), edge.buffer.bytes()});
    });
    for_each_edge(flows.in, call, [&](const Flows::Edge& edge, std::uint64_t key) {
        meet((*on.remote())[edge.rank], key, [&](Meeting& meeting) {
            meeting.expected = Expectation{Origin::here(), Pattern::of(*edge.buffer.type), place};
            meeting.bytes_expected = edge.buffer.bytes();
            meeting.compares_sizes = !coll::CallSignature{flows.collective}.needs_exact_sizes();
        });
    });
}

} // namespace

void match_contributions() {
    engine::progress();
    for (const auto& each : take_contributions())
        meet(each.first, each.second.key, [&](Meeting& meeting) { meeting.sent = each.second; });
}

void run_collective(Communicator& on, const Flows& flows, const std::function<void()>& run) {
    const Claims claims(flows.uses, Origin::here());
    announce(on, flows, true);
    try {
        run();
    } catch (const Error&) { // Wrong types are the likeliest cause of wrong sizes, and their report tells more.
        match_contributions();
        throw;
    }
    match_contributions();
}

Ref<Request> request_collective(Communicator& on, const Flows& flows, const std::function<Ref<Request>()>& make) {
    announce(on, flows, false);
    return make_request<WatchedRequest>(make(), flows.uses, [](const Request& /*done*/) { match_contributions(); });
}

} // namespace tutti::mpi::check
