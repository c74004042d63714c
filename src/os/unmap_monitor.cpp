#include "os/unmap_monitor.hpp"

#include "base/error.hpp"
#include "os/procfs.hpp"
#include "os/thread.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace tutti::os {
namespace {

constexpr AddressRange all_addresses{0, UINTPTR_MAX};

Descriptor open_userfaultfd() {
    // The flag spares the need for a privilege. Kernels that do not know it, before 5.11, ask for none.
    for (const int flag : {UFFD_USER_MODE_ONLY, 0}) {
        Descriptor events(static_cast<int>(::syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | flag)));
        uffdio_api wanted{UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP, 0};
        if (events && ::ioctl(events.get(), UFFDIO_API, &wanted) == 0)
            return events;
    }
    return {};
}

} // namespace

UnmapMonitor* UnmapMonitor::get() {
    static UnmapMonitor* const monitor = start();
    return monitor;
}

UnmapMonitor* UnmapMonitor::start() try {
    const auto page_bytes = static_cast<std::size_t>(::getpagesize());
    const auto page = reinterpret_cast<std::uintptr_t>(
        ::mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::unique_ptr<UnmapMonitor> monitor(new UnmapMonitor(open_userfaultfd(), {page, page + page_bytes}));
    if (!monitor->enrol(monitor->own_page_) || !monitor->is_settled())
        return nullptr;
    pthread_detach(start_thread(Duty::library, [self = monitor.get()] { self->read_events(); }));
    // Before Linux 5.12 a fork can leave pinned pages to the child, and give the parent copies.
    pthread_atfork(
        nullptr,
        [] {
            const std::lock_guard lock(get()->mutex_);
            get()->note(all_addresses);
        },
        nullptr);
    return monitor.release();
} catch (const Error&) {
    return nullptr;
}

/// Nothing is ever write-protected, so this mode brings the events and no faults.
bool UnmapMonitor::enrol(AddressRange pages) const {
    uffdio_register request{{pages.start, pages.size()}, UFFDIO_REGISTER_MODE_WP, 0};
    return ::ioctl(events_.get(), UFFDIO_REGISTER, &request) == 0;
}

bool UnmapMonitor::watch(AddressRange pages) {
    if (std::ranges::any_of(watched_, [&](const AddressRange& each) { return each.contains(pages); }))
        return enrol(pages);
    // To watch a part would split its mapping, and the program's mremap of the whole would then fail.
    const AddressRange mappings = anonymous_mappings_around(pages);
    if (mappings.size() == 0 || !enrol(mappings))
        return false;
    std::erase_if(watched_, [&](const AddressRange& each) { return mappings.contains(each); });
    watched_.push_back(mappings);
    return true;
}

void UnmapMonitor::read_events() {
    for (pollfd ready{events_.get(), POLLIN, 0}; ::poll(&ready, 1, -1) < 0 || !(ready.revents & POLLNVAL);) {
        // The read lets the caller go on, so the lock must be held from before it.
        const std::lock_guard lock(mutex_);
        uffd_msg message{};
        if (::read(events_.get(), &message, sizeof message) != sizeof message)
            continue;
        if (message.event == UFFD_EVENT_REMAP)
            note({message.arg.remap.from, message.arg.remap.from + message.arg.remap.len});
        else
            note({message.arg.remove.start, message.arg.remove.end});
    }
}

void UnmapMonitor::note(AddressRange change) {
    if (count_ < most_changes)
        changes_[count_++] = change;
    else
        changes_.back() = all_addresses;
}

std::vector<AddressRange> UnmapMonitor::take_changes() {
    std::unique_lock lock(mutex_);
    if (count_ == 0)
        return {};
    const std::array taken = changes_;
    const std::size_t count = count_.exchange(0);
    lock.unlock();

    std::vector<AddressRange> changes(taken.begin(), taken.begin() + static_cast<std::ptrdiff_t>(count));
    for (const AddressRange& change : changes)
        std::erase_if(watched_, [&](const AddressRange& each) { return each.overlaps(change); });
    return changes;
}

/// The kernel frees addresses before it sends their event, and another thread may map them meanwhile. Until the event
/// has been read, this call fails with EAGAIN.
bool UnmapMonitor::is_settled() const {
    uffdio_writeprotect nothing{{own_page_.start, own_page_.size()}, UFFDIO_WRITEPROTECT_MODE_DONTWAKE};
    return ::ioctl(events_.get(), UFFDIO_WRITEPROTECT, &nothing) == 0;
}

} // namespace tutti::os
