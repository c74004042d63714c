#include "memory/registration_cache.hpp"

namespace tutti::memory {

RegistrationCache::Entry RegistrationCache::find(AddressRange pages) {
    if (by_start_.empty() || !monitor_->is_settled())
        return nullptr;
    drop_changed();
    auto position = by_start_.upper_bound(pages.start);
    if (position == by_start_.begin() || !(--position)->second->pages.contains(pages))
        return nullptr;
    latest_first_.splice(latest_first_.begin(), latest_first_, position->second);
    return position->second->entry;
}

bool RegistrationCache::admits(AddressRange pages) {
    if (!std::exchange(has_tried_monitor_, true))
        monitor_ = os::UnmapMonitor::start();
    if (!monitor_ || std::cmp_greater(pages.size(), most_bytes_))
        return false;
    drop_changed();
    return monitor_->watch(pages);
}

void RegistrationCache::insert(AddressRange pages, Entry entry) {
    auto position = by_start_.upper_bound(pages.start);
    if (position != by_start_.begin() && std::prev(position)->second->pages.contains(pages))
        return;
    for (position = by_start_.lower_bound(pages.start);
         position != by_start_.end() && pages.contains(position->second->pages);)
        position = erase(position);
    by_start_[pages.start] = latest_first_.insert(latest_first_.begin(), {pages, std::move(entry)});
    bytes_ += static_cast<Count>(pages.size());
    while (bytes_ > most_bytes_ || by_start_.size() > most_entries)
        evict();
}

bool RegistrationCache::evict() {
    if (latest_first_.empty())
        return false;
    erase(by_start_.find(latest_first_.back().pages.start));
    return true;
}

void RegistrationCache::clear() {
    while (evict()) {
    }
    monitor_.reset();
    has_tried_monitor_ = false;
}

void RegistrationCache::drop_changed() {
    for (const AddressRange& change : monitor_->take_changes()) {
        auto position = by_start_.lower_bound(change.end);
        while (position != by_start_.begin() && std::prev(position)->second->pages.overlaps(change))
            position = erase(std::prev(position));
    }
}

RegistrationCache::Position RegistrationCache::erase(Position position) {
    bytes_ -= static_cast<Count>(position->second->pages.size());
    latest_first_.erase(position->second);
    return by_start_.erase(position);
}

} // namespace tutti::memory
