#include "coll/hierarchy/link.hpp"

#include "coll/exchange.hpp"
#include "coll/hierarchy/levels.hpp"
#include "os/descriptor.hpp"

#include <algorithm>

namespace tutti::coll {
namespace {

constexpr Count probe_bytes = 512 * kib;
constexpr int short_trips = 8;
constexpr int long_trips = 3;
/// A measurement can only be too slow, as when a rank computes meanwhile. So a process takes the best of a few.
constexpr int most_measurements = 3;

/// Groups that span nodes are all on the first channel, whose lock guards this.
constinit struct {
    int count = 0;
    Count short_trip = INT64_MAX;
    Count long_trip = INT64_MAX;
} measured;

/// For rank 0 and its partner. `quickest` is in nanoseconds, for the data's way there and an empty answer.
Task time_trips(Team& team, int other, Buffer data, int trips, Count& quickest) {
    const Buffer nothing;
    for (int trip = 0; trip < trips; ++trip) {
        const os::Deadline start = os::Clock::now();
        if (team.rank() == 0) {
            co_await team.exchange(data, other, nothing, other);
            if (!team.is_abandoned())
                quickest = std::min<Count>(quickest, std::chrono::nanoseconds(os::Clock::now() - start).count());
        } else {
            co_await team.receive(data, other);
            co_await team.send(nothing, other);
        }
    }
}

Task measure(Team& team, int partner) {
    const int other = team.rank() == 0 ? partner : 0;
    bool is_due = measured.count < most_measurements;
    if (team.rank() == 0)
        co_await team.send(datatype::raw_bytes(&is_due, sizeof is_due), other);
    else
        co_await team.receive(datatype::raw_bytes(&is_due, sizeof is_due), other);
    if (!is_due)
        co_return;
    std::vector<std::byte> probe(probe_bytes);
    co_await time_trips(team, other, {}, short_trips, measured.short_trip);
    co_await time_trips(team, other, datatype::raw_bytes(probe.data(), probe_bytes), long_trips, measured.long_trip);
    measured.count += team.rank() == 0;
}

Task agree_on_link(Team& team, LinkCosts& link) {
    link = {settings().coll_network_latency, settings().coll_network_bandwidth};
    if (link.latency >= 0 && link.bytes_per_second > 0)
        co_return;
    const int partner = team.hierarchy()->role_of(0).leaders[1];
    if (team.rank() == 0 || team.rank() == partner)
        co_await measure(team, partner);
    if (link.latency < 0)
        link.latency = measured.short_trip / 2;
    if (link.bytes_per_second == 0)
        link.bytes_per_second =
            probe_bytes * 1'000'000'000 / std::max<Count>(measured.long_trip - measured.short_trip, 1);
    co_await broadcast_in_levels(team, datatype::raw_bytes(&link, sizeof link), 0);
}

} // namespace

Task learn_link(Team& team, bool is_first) {
    Sequence& sequence = team.sequence();
    if (is_first) {
        // The operation's own segment is for the operation.
        NodeSegment* const segment = team.exchange_segment(nullptr);
        LinkCosts link;
        co_await agree_on_link(team, link);
        team.exchange_segment(segment);
        sequence.link = {link.latency, std::max<Count>(link.bytes_per_second, 1)};
    }
    co_await engine::until([&] { return sequence.link || team.group().context().is_revoked(); });
    team.group().context().require_unrevoked();
    team.use_link();
}

} // namespace tutti::coll
