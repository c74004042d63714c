#include "os/unmap_monitor.hpp"

#include "base/error.hpp"
#include "os/procfs.hpp"
#include "os/thread.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::os {
namespace {

constexpr AddressRange all_addresses{0, UINTPTR_MAX};

constinit std::atomic<UnmapMonitor*> running = nullptr;

AddressRange map_page() {
    const auto bytes = static_cast<std::size_t>(::getpagesize());
    const auto start = reinterpret_cast<std::uintptr_t>(
        ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return {start, start + bytes};
}

Descriptor open_userfaultfd() {
    // The flag spares the need for a privilege. Kernels that do not know it, before 5.11, ask for none.
    constexpr int user_mode_only = 1;
    for (const int flag : {user_mode_only, 0}) {
        Descriptor events(static_cast<int>(::syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | flag)));
        uffdio_api wanted{UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP, 0};
        if (events && ::ioctl(events.get(), UFFDIO_API, &wanted) == 0)
            return events;
    }
    return {};
}

} // namespace

UnmapMonitor::UnmapMonitor() : events_(open_userfaultfd()), own_page_(map_page()), stop_(::eventfd(0, EFD_CLOEXEC)) {}

std::unique_ptr<UnmapMonitor> UnmapMonitor::start() try {
    std::unique_ptr<UnmapMonitor> monitor(new UnmapMonitor);
    if (!monitor->stop_ || !monitor->enrol(monitor->own_page_) || !monitor->is_settled())
        return nullptr;
    monitor->thread_ = start_thread(Duty::library, [self = monitor.get()] { self->read_events(); });
    // Before Linux 5.12 a fork can leave pinned pages to the child, and give the parent copies.
    const auto in_parent = [] {
        if (UnmapMonitor* self = running) {
            const std::lock_guard lock(self->mutex_);
            self->note(all_addresses);
        }
    };
    // Its copy of the descriptor would keep the parent's memory watched once nobody reads the events.
    const auto in_child = [] {
        if (UnmapMonitor* self = running.exchange(nullptr)) {
            self->events_ = {};
            self->thread_.reset();
        }
    };
    [[maybe_unused]] static const int once = pthread_atfork(nullptr, in_parent, in_child);
    running = monitor.get();
    return monitor;
} catch (const Error&) {
    return nullptr;
}

UnmapMonitor::~UnmapMonitor() {
    running = nullptr;
    if (thread_) {
        // The lock orders every use of the descriptor before the thread closes it.
        std::unique_lock lock(mutex_);
        ::eventfd_write(stop_.get(), 1);
        lock.unlock();
        pthread_join(*thread_, nullptr);
    }
    events_ = {};
    ::munmap(reinterpret_cast<void*>(own_page_.start), own_page_.size());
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
    std::array<pollfd, 2> ready{{{events_.get(), POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
    while (::poll(ready.data(), ready.size(), -1) < 0 || ready.back().revents == 0) {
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
    // A thread that ends gives back its stack, which may be watched.
    const std::lock_guard lock(mutex_);
    events_ = {};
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
