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
    Segment(memory::SharedArena& arena, int processes)
        : arena_(arena), data_offset_(round_up(processes * Count{sizeof(Mailbox)}, 4 * kib)),
          mapping_(arena.map_fixed_range(data_offset_ + processes * Count{Mailbox::inbox_data_bytes})) {}

    Address address_of(int slot, bool is_guarded = false) const {
        Mailbox& mailbox = reinterpret_cast<Mailbox*>(mapping_.data())[slot];
        std::byte* data = mapping_.data() + data_offset_ + slot * Count{Mailbox::inbox_data_bytes};
        return {&arena_, &mailbox.doorbell, {&mailbox.inbox, data, Mailbox::inbox_data_bytes, is_guarded}};
    }

private:
    memory::SharedArena& arena_;
    Count data_offset_;
    memory::Mapping mapping_;
};

} // namespace tutti::transport::shm
