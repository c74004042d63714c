#pragma once

#include "os/numa.hpp"
#include "os/shared_arena.hpp"
#include "transport/shm/layout.hpp"

namespace tutti::transport::shm {

/// Where one process of this node can be reached.
struct Address {
    os::SharedArena* arena = nullptr;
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

/// The stations of one job's processes on this node. The stations lie together and the data areas after them, so that
/// a process that sends a few bytes to every other touches few page tables.
class Segment {
public:
    Segment(os::SharedArena& arena, int processes)
        : arena_(arena), data_offset_(round_up(processes * Count{sizeof(Station)}, 4 * kib)),
          mapping_(arena.map_fixed_range(data_offset_ + processes * Count{Station::inbox_data_bytes})) {}

    Address address_of(int slot, bool is_guarded = false) const {
        Station& station = reinterpret_cast<Station*>(mapping_.data())[slot];
        std::byte* data = mapping_.data() + data_offset_ + slot * Count{Station::inbox_data_bytes};
        return {&arena_, &station.doorbell, {&station.inbox, data, Station::inbox_data_bytes, is_guarded}};
    }

private:
    os::SharedArena& arena_;
    Count data_offset_;
    os::Mapping mapping_;
};

} // namespace tutti::transport::shm
