#include "vmpi/partitions.hpp"

#include "coll/blocking.hpp"
#include "engine/progress/awaiting.hpp"
#include "os/system.hpp"
#include "runtime/job.hpp"

#include <algorithm>

namespace tutti::vmpi {
namespace {

using runtime::Job;

/// Keeps the ids of VMPI's contexts apart from all others.
constexpr std::uint64_t salt = 0x766d7069;

constinit std::uint64_t divisions = 0;

/// What a rank brings to the making of a map.
struct MapRequest {
    std::uint32_t seed;
    MapMode mode;
    std::int32_t node;
    std::int16_t has_map;
    std::int16_t has_mode;
};

/// Runs what fails on all ranks or on none.
auto in_unison(bool is_speaker, auto body) {
    try {
        return body();
    } catch (const Error& error) {
        if (is_speaker)
            throw;
        throw ToldElsewhere(error);
    }
}

std::vector<int> pair_up(const std::vector<MapRequest>& requests, const engine::ProcessSet& members, int larger_size) {
    const auto chooser = std::ranges::max_element(requests, {}, &MapRequest::has_mode);
    const MapRequest& first = *chooser;
    std::vector<int> nodes;
    for (int rank = 0; const MapRequest& request : requests) {
        if (!request.has_map)
            fail(ErrorClass::arg, "the map of rank {} is null, or did not start zeroed", members[rank].rank);
        if (request.has_mode && request.mode != first.mode)
            fail(ErrorClass::not_same, "the modes differ: rank {} gives {}, and rank {} gives {}",
                 members[static_cast<int>(chooser - requests.begin())].rank, static_cast<int>(first.mode),
                 members[rank].rank, static_cast<int>(request.mode));
        nodes.push_back(request.node);
        ++rank;
    }
    return pair_up(first.mode, std::span(nodes).first(larger_size), std::span(nodes).subspan(larger_size), first.seed);
}

} // namespace

Partitions::Partitions(Census own) : id_(mix(mix(salt, Job::current().self().job), ++divisions)) {
    const int rank = Job::current().self().rank;
    Census census = take_census(std::move(own), id_for(Use::census));
    has_trampoline_ = in_unison(rank == 0, [&] { return split_for_trampoline(census); });
    all_ = std::move(census.partitions);
    own_id_ = id_of(rank);
}

int Partitions::id_of(int rank) const {
    int id = 0;
    while (!std::ranges::binary_search(all_.at(id).ranks, rank))
        ++id;
    return id;
}

Ref<const engine::ProcessSet> Partitions::members_of(std::initializer_list<int> ids) const {
    std::vector<ProcessName> names;
    for (const int id : ids)
        for (const int rank : all_[id].ranks)
            names.push_back({Job::current().self().job, rank});
    return make_ref<engine::ProcessSet>(std::move(names));
}

int Partitions::new_tag() {
    if (next_tag_ > last_tag)
        fail(ErrorClass::tag, "all {} tags have been given out", last_tag - first_tag + 1);
    return next_tag_++;
}

std::vector<int> Partitions::map_to(int target, std::optional<MapMode> mode, bool has_map) {
    if (target < 0 || target >= std::ssize(all_))
        fail(ErrorClass::arg, "the target is {}, but the partitions are 0 to {}", target, all_.size() - 1);
    if (target == own_id_)
        fail(ErrorClass::arg, "the target is {}, which is the caller's own partition", target);
    const bool is_larger = std::pair(all_[own_id_].size(), own_id_) > std::pair(all_[target].size(), target);
    const int larger = is_larger ? own_id_ : target;
    const int smaller = is_larger ? target : own_id_;
    coll::CollectiveGroup& both =
        pairs_.try_emplace(target, members_of({larger, smaller}), id_for(Use::map, mix(larger, smaller))).first->second;

    const engine::Awaiting awaiting(
        [&] { return engine::WaitDetail{fmt::format("target={}, from partition {}", target, own_id_)}; });
    const int node = Job::current().node_of(Job::current().self().rank);
    const MapRequest own{static_cast<std::uint32_t>(os::random_bits()), mode.value_or(MapMode{}), node, has_map,
                         mode.has_value()};
    const std::vector<MapRequest> requests = coll::allgather_value(both, own);
    const int larger_size = all_[larger].size();
    const std::vector<int> partners =
        in_unison(both.rank() == 0, [&] { return pair_up(requests, both.members(), larger_size); });

    if (is_larger)
        return {all_[smaller].ranks[partners[both.rank()]]};
    std::vector<int> ranks;
    for (int rank = 0; rank < larger_size; ++rank)
        if (partners[rank] == both.rank() - larger_size)
            ranks.push_back(all_[larger].ranks[rank]);
    return ranks;
}

} // namespace tutti::vmpi
