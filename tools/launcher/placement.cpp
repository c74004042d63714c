#include "launcher/placement.hpp"

namespace tutti::launcher {
namespace {

std::vector<os::CpuList> as_single_threads(const std::vector<os::CpuList>& cores) {
    std::vector<os::CpuList> threads;
    for (const os::CpuList& core : cores)
        for (const int cpu : core)
            threads.push_back({cpu});
    return threads;
}

} // namespace

std::vector<os::CpuList> place_ranks(int ranks, Binding binding, const os::CpuList& allowed) {
    const auto count = static_cast<std::size_t>(ranks);
    std::vector<os::CpuList> places(count);
    if (binding == Binding::none || (binding == Binding::share && (count == 1 || count > allowed.size())))
        return places;
    std::vector<os::CpuList> units = os::group_by_core(allowed);
    if (binding == Binding::core) {
        for (std::size_t rank = 0; rank < count; ++rank)
            places[rank] = units[rank % units.size()];
        return places;
    }
    if (count > units.size())
        units = as_single_threads(units);
    for (std::size_t unit = 0; unit < units.size(); ++unit) {
        os::CpuList& place = places[unit * count / units.size()];
        place.insert(place.end(), units[unit].begin(), units[unit].end());
    }
    return places;
}

} // namespace tutti::launcher
