#pragma once

#include "base/numbers.hpp"
#include "os/unmap_monitor.hpp"

#include <list>
#include <map>
#include <memory>

namespace tutti::memory {

/// Keeps registrations of host memory with an adapter, for as long as their addresses lead to the same pages. A process
/// has one at most. An entry that is dropped lives on while it is in use.
class RegistrationCache {
public:
    using Entry = std::shared_ptr<void>;
    static constexpr std::size_t most_entries = 1024;

    explicit RegistrationCache(Count most_bytes) : most_bytes_(most_bytes) {}

    /// One that covers these pages, or null.
    Entry find(AddressRange pages);
    /// Whether a registration of these pages, made after this call, may be inserted.
    bool admits(AddressRange pages);
    void insert(AddressRange pages, Entry entry);

    /// Drops the entry that was used longest ago. False if there is none.
    bool evict();
    /// Drops all, and ends the monitor's thread until it is needed again.
    void clear();
    /// A registration keeps its pages from being freed, so this is to be called often.
    void drop_unmapped() {
        if (monitor_ && monitor_->has_changes())
            drop_changed();
    }

private:
    struct Kept {
        AddressRange pages;
        Entry entry;
    };
    using Position = std::map<std::uintptr_t, std::list<Kept>::iterator>::iterator;

    void drop_changed();
    Position erase(Position position);

    Count most_bytes_;
    Count bytes_ = 0;
    /// Started on first need.
    std::unique_ptr<os::UnmapMonitor> monitor_;
    bool has_tried_monitor_ = false;
    std::list<Kept> latest_first_;
    /// No entry contains another, so their ends are in order too.
    std::map<std::uintptr_t, std::list<Kept>::iterator> by_start_;
};

} // namespace tutti::memory
