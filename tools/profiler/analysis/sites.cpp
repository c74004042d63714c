#include "profiler/analysis/sites.hpp"

#include "base/text_hash.hpp"

namespace tutti::profiler {

SiteId Sites::add(const profile::CallSite& site) {
    const SiteId id = mix_text(mix_text(site.place.address, site.place.file), site.call);
    const std::lock_guard lock(mutex_);
    unnamed_sites_.try_emplace(id, site);
    return id;
}

PathId Sites::add(const runtime::CallPath& path) {
    const PathId id = std::hash<std::string>()(wire::encode(path));
    const std::lock_guard lock(mutex_);
    unnamed_paths_.try_emplace(id, path);
    return id;
}

const Names& Sites::names() {
    // Debugging information may run to gigabytes.
    constexpr std::chrono::seconds patience(20);
    std::unique_lock lock(mutex_);
    auto sites = std::exchange(unnamed_sites_, {});
    auto paths = std::exchange(unnamed_paths_, {});
    lock.unlock();
    std::erase_if(sites, [this](const auto& entry) { return names_.lines.contains(entry.first); });
    std::erase_if(paths, [this](const auto& entry) { return names_.paths.contains(entry.first); });

    std::map<runtime::Site, std::string> places;
    for (const auto& [id, site] : sites)
        places[site.place];
    runtime::name_sites(places, patience);
    for (const auto& [id, site] : sites) {
        const std::string& place = places.at(site.place);
        names_.lines[id] = {site.call, site.category, place.empty() ? "an unknown place" : place};
    }

    std::map<runtime::CallPath, Path> frames;
    for (const auto& [id, path] : paths)
        frames[path];
    runtime::name_paths(frames, patience);
    for (const auto& [id, path] : paths)
        names_.paths[id] = frames.at(path);
    return names_;
}

} // namespace tutti::profiler
