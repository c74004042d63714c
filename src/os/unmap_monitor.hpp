#pragma once

#include "base/address_range.hpp"
#include "os/descriptor.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace tutti::os {

/// Learns from the kernel, by userfaultfd, when anonymous memory loses its pages: by munmap, mremap, brk, madvise or a
/// mapping put over it. No call is hooked, and no page fault is handled.
///
/// Each such call waits until a thread of the monitor's has read its event. A process can have only one.
class UnmapMonitor {
public:
    /// Null where the kernel lacks the means, as before Linux 5.7, or a seccomp filter forbids them.
    static std::unique_ptr<UnmapMonitor> start();
    UnmapMonitor(const UnmapMonitor&) = delete;
    UnmapMonitor& operator=(const UnmapMonitor&) = delete;
    ~UnmapMonitor();

    /// False unless the pages are writable, private and anonymous. Others can go with no event, as by ftruncate.
    bool watch(AddressRange pages);

    bool has_changes() const { return count_.load(std::memory_order_relaxed) > 0; }
    /// The watched ranges that have changed since the last call, and perhaps more.
    std::vector<AddressRange> take_changes();
    /// False while a change is under way that take_changes() could not yet give.
    bool is_settled() const;

private:
    static constexpr std::size_t most_changes = 256;

    UnmapMonitor();
    bool enrol(AddressRange pages) const;
    void read_events();
    void note(AddressRange change);

    Descriptor events_;
    AddressRange own_page_;
    /// Tells the thread to end.
    Descriptor stop_;
    std::optional<pthread_t> thread_;
    /// The mappings that are known to be watched.
    std::vector<AddressRange> watched_;

    /// Its holder must not allocate or free, which could wait for an event to be read.
    std::mutex mutex_;
    std::array<AddressRange, most_changes> changes_;
    std::atomic<std::size_t> count_ = 0;
};

} // namespace tutti::os
