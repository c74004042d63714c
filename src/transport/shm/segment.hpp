#pragma once

#include "memory/shared_arena.hpp"
#include "os/cpu/numa.hpp"
#include "transport/shm/layout.hpp"

namespace tutti::transport::shm {

/// Where one process of this node can be reached.
struct Address {
    memory::SharedArena* arena = nullptr;
    Doorbell* doorbell = nullptr;
    QueueView inbox;

    /// Has its inbox, and the rings that others make for it, placed in a NUMA domain: a reader polls, a writer does
    /// not.
    void settle_in(int domain) const {
        doorbell->home = domain + 1;
        os::prefer_numa_domain(std::as_writable_bytes(std::span(inbox.queue, 1)), domain);
        os::prefer_numa_domain({inbox.data, inbox.data_bytes}, domain);
    }
};

/// The mailboxes of one job's processes on this node. The mailboxes lie together and the data areas after them, so that
/// a process that sends a few bytes to every other touches few page tables.
class Segment {
public:
    static Count bytes_for(int processes) {
        return data_offset(processes) + processes * Count{Mailbox::inbox_data_bytes};
    }

    /// The first inboxes lie in the arena's fixed range.
    Segment(memory::SharedArena& arena, int processes)
        : Segment(arena, processes, arena.map_fixed_range(bytes_for(processes))) {}
    Segment(memory::SharedArena& arena, int processes, memory::Mapping mapping)
        : arena_(arena), data_offset_(data_offset(processes)), mapping_(std::move(mapping)) {}

    Address address_of(int slot, bool is_guarded = false) const {
        Mailbox& mailbox = reinterpret_cast<Mailbox*>(mapping_.data())[slot];
        std::byte* data = mapping_.data() + data_offset_ + slot * Count{Mailbox::inbox_data_bytes};
        return {&arena_, &mailbox.doorbell, {&mailbox.inbox, data, Mailbox::inbox_data_bytes, is_guarded}};
    }

private:
    static Count data_offset(int processes) { return round_up(processes * Count{sizeof(Mailbox)}, 4 * kib); }

    memory::SharedArena& arena_;
    Count data_offset_;
    memory::Mapping mapping_;
};

} // namespace tutti::transport::shm
