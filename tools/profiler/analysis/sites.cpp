#include "profiler/analysis/sites.hpp"

#include "runtime/stacks/unwinder.hpp"

namespace tutti::profiler {

SiteId Sites::number(const profile::CallSite& site) {
    const std::lock_guard lock(mutex_);
    return ids_.try_emplace(site, ids_.size()).first->second;
}

std::vector<Line> Sites::lines() {
    std::unique_lock lock(mutex_);
    const auto ids = ids_;
    lock.unlock();
    std::map<runtime::Site, std::string> unnamed;
    for (const auto& [site, id] : ids)
        if (!places_.contains(site.place))
            unnamed[site.place];
    // Debugging information may run to gigabytes.
    runtime::name_sites(unnamed, std::chrono::seconds(30));
    places_.merge(unnamed);

    std::vector<Line> lines(ids.size());
    for (const auto& [site, id] : ids) {
        const std::string& place = places_.at(site.place);
        lines[id] = {site.call, site.category, place.empty() ? "an unknown place" : place};
    }
    return lines;
}

} // namespace tutti::profiler
