#include "launcher/placement/placement.hpp"

#include "base/error.hpp"
#include "os/system.hpp"

#include <algorithm>
#include <numeric>

namespace tutti::launcher {
namespace {

using Parts = std::vector<os::CpuList>;

os::CpuList join(std::span<const os::CpuList> parts) {
    os::CpuList cpus;
    for (const os::CpuList& part : parts)
        cpus.insert(cpus.end(), part.begin(), part.end());
    std::ranges::sort(cpus);
    cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
    return cpus;
}

Parts overlapping(Parts parts, const os::CpuList& cpus) {
    std::erase_if(parts, [&](const os::CpuList& part) {
        return std::ranges::none_of(part, [&](int cpu) { return std::ranges::binary_search(cpus, cpu); });
    });
    return parts;
}

/// Divides the units in proportion to the ranks' threads, so that they use all the caches and memory channels. A rank
/// that has said how many threads it runs keeps just that many, and leaves the rest to other jobs.
Parts share_out(const Parts& units, std::span<const int> threads) {
    const auto need = [](std::size_t sum, int count) { return sum + static_cast<std::size_t>(std::max(count, 1)); };
    const std::size_t total = std::accumulate(threads.begin(), threads.end(), std::size_t{0}, need);
    Parts places;
    if (total > units.size())
        return places;
    for (std::size_t before = 0; const int count : threads) {
        const std::size_t first = before * units.size() / total;
        before = need(before, count);
        const std::size_t share = before * units.size() / total - first;
        places.push_back(join(std::span(units).subspan(first, count > 0 ? static_cast<std::size_t>(count) : share)));
    }
    return places;
}

/// Decides where ranks go, given which CPUs other jobs have left.
class Planner {
public:
    Planner(const BindingPolicy& policy, const Machine& machine, const CpuClaims& claims)
        : policy_(policy), machine_(machine), claims_(claims) {}

    bool is_default() const {
        return policy_.bind_to == Level::unstated && policy_.map_by == Level::unstated && policy_.width == 0;
    }
    /// Whether ranks get CPUs of their own, and not a cache or socket to move about in.
    bool is_exclusive() const { return bind_to() <= Level::core; }

    /// Empty if the ranks are better left unbound.
    Parts by_default(std::span<const int> threads) const {
        if (threads.size() == 1 || threads.size() > machine_.cpus().size())
            return {};
        const Parts places = share_out(free_parts(policy_.unit), threads);
        return places.empty() ? share_out(free_parts(Level::hwthread), threads) : places;
    }

    Parts as_asked(std::size_t ranks) const {
        const auto width = static_cast<std::size_t>(std::max(policy_.width, 1));
        Parts units = is_exclusive() ? free_parts(unit()) : machine_.parts(unit());
        if (ranks * width > units.size() && policy_.bind_to == Level::unstated && is_exclusive())
            return {};
        if (ranks * width > units.size())
            units = machine_.parts(unit());
        std::vector<Parts> groups;
        for (const os::CpuList& part : machine_.parts(map_by()))
            if (Parts group = overlapping(units, part); !group.empty())
                groups.push_back(std::move(group));
        const Parts targets = machine_.parts(bind_to());
        std::vector<std::size_t> used(groups.size());
        Parts places;
        for (const std::size_t index : deal(ranks, groups, width)) {
            Parts own;
            while (own.size() < std::min(width, groups[index].size()))
                own.push_back(groups[index][used[index]++ % groups[index].size()]);
            places.push_back(join(overlapping(targets, join(own))));
        }
        return places;
    }

private:
    Level unit() const {
        return policy_.bind_to == Level::hwthread || policy_.map_by == Level::hwthread ? Level::hwthread : policy_.unit;
    }

    Level bind_to() const {
        if (policy_.bind_to != Level::unstated)
            return policy_.bind_to;
        return policy_.width > 0 || policy_.map_by == Level::unstated ? unit() : policy_.map_by;
    }

    Level map_by() const {
        const Level level = policy_.map_by != Level::unstated ? policy_.map_by : policy_.bind_to;
        // Ranks that take several units each cannot be dealt to parts that hold one.
        const bool is_too_small = level <= unit() || (level == Level::core && policy_.width > 1);
        return is_too_small && policy_.ranks_per_part == 1 ? Level::machine : level;
    }

    Parts free_parts(Level level) const {
        Parts parts = machine_.parts(level);
        std::erase_if(parts, [this](const os::CpuList& part) { return !claims_.are_free(part); });
        return parts;
    }

    /// The group of each rank. A full one is passed over while another has room.
    std::vector<std::size_t> deal(std::size_t ranks, const std::vector<Parts>& groups, std::size_t width) const {
        std::vector<std::size_t> dealt;
        std::vector<std::size_t> used(groups.size());
        const auto has_room = [&](std::size_t group) { return used[group] + width <= groups[group].size(); };
        for (std::size_t group = 0; dealt.size() < ranks; group = (group + 1) % groups.size()) {
            for (std::size_t tried = 0; tried < groups.size() && !has_room(group); ++tried)
                group = (group + 1) % groups.size();
            for (int copy = 0; copy < std::max(policy_.ranks_per_part, 1) && dealt.size() < ranks; ++copy) {
                dealt.push_back(group);
                used[group] += width;
            }
        }
        if (policy_.numbers_by_part)
            std::ranges::sort(dealt);
        return dealt;
    }

    const BindingPolicy& policy_;
    const Machine& machine_;
    const CpuClaims& claims_;
};

os::CpuList cpus_from_rank_file(const Parts& packages, const Parts& all_cores, int rank,
                                std::span<const CoreChoice> choices) {
    const auto pick = [rank](const Parts& parts, int index, std::string_view kind) {
        if (index >= std::ssize(parts))
            fail(ErrorClass::arg, "the rank file gives rank {} {} {}, but the last that {} allows there is {}", rank,
                 kind, index, os::host_name(), parts.size() - 1);
        return parts[index];
    };
    Parts chosen;
    for (const CoreChoice& choice : choices) {
        Parts cores = all_cores;
        if (choice.package != CoreChoice::any)
            cores = overlapping(cores, pick(packages, choice.package, "socket"));
        if (choice.cores.empty())
            chosen.push_back(join(cores));
        for (const int core : choice.cores)
            chosen.push_back(pick(cores, core, "core"));
    }
    return join(chosen);
}

/// Empty unless the user has named each rank's CPUs.
Parts named_places(const BindingPolicy& policy, const Machine& machine, std::span<const int> ranks) {
    Parts places;
    if (!policy.cores_by_rank.empty()) {
        const Parts cores = machine.parts(Level::core);
        Parts packages; // They need hwloc, so they are looked up only if one is named.
        for (const int rank : ranks) {
            const auto& choices = policy.cores_by_rank.at(rank);
            const auto names_package = [](const CoreChoice& each) { return each.package != CoreChoice::any; };
            if (packages.empty() && std::ranges::any_of(choices, names_package))
                packages = machine.parts(Level::package);
            places.push_back(cpus_from_rank_file(packages, cores, rank, choices));
        }
    } else if (!policy.cpus_by_slot.empty()) {
        for (const int rank : ranks) {
            places.push_back(join({&policy.cpus_by_slot[places.size() % policy.cpus_by_slot.size()], 1}));
            if (!std::ranges::includes(machine.cpus(), places.back()))
                fail(ErrorClass::arg, "the list of CPUs gives rank {} {}, but {} allows only {}", rank,
                     os::as_ranges(places.back()), os::host_name(), os::as_ranges(machine.cpus()));
        }
    }
    return places;
}

} // namespace

Placement::Placement(const BindingPolicy& policy, std::span<const int> ranks, std::span<const int> threads)
    : places_(named_places(policy, machine_, ranks)) {
    if (!places_.empty()) {
        claims_.take(join(places_)); // They hold even if another job has them.
        return;
    }
    if (!policy.cores.empty())
        machine_.keep_cores(policy.cores);
    const Planner planner(policy, machine_, claims_);
    // A job that starts at the same moment may take CPUs that looked free. One that must double up gets no claim.
    for (os::CpuList refused; !policy.is_off;) {
        places_ = planner.is_default() ? planner.by_default(threads) : planner.as_asked(threads.size());
        const os::CpuList wanted = join(places_);
        if (!planner.is_exclusive() || wanted == refused || claims_.take(wanted))
            break;
        refused = wanted;
    }
    if (places_.empty())
        places_.assign(threads.size(), policy.cores.empty() ? os::CpuList() : machine_.cpus());
}

os::CpuList Placement::cpus_of(int slot) const {
    return machine_.is_real() ? place_of(slot) : os::CpuList();
}

std::string Placement::describe(int slot) const {
    const os::CpuList& cpus = place_of(slot);
    if (cpus.empty())
        return "is not bound";
    return fmt::format("is bound to CPU{} {}", cpus.size() > 1 ? "s" : "", os::as_ranges(cpus));
}

} // namespace tutti::launcher
