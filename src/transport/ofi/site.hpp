#pragma once

#include "runtime/modex.hpp"
#include "transport/ofi/port.hpp"
#include "transport/ofi/rdma/connected_atomics.hpp"
#include "transport/ofi/rdma/registrar.hpp"
#include "transport/ofi/wait_set.hpp"

namespace tutti::transport::ofi {

class Connection;

/// What a process is to open.
struct Plan {
    std::vector<Info> rails;
    /// The bytes of the program's that may be registered at once, and those that may stay so when they are not in use.
    Count lock_budget = 0;
    Count most_cached = 0;
    /// Whether a connection that cannot be made leaves its peer to another transport, and so is no error.
    bool has_fallback = false;
};

/// What a process's connections share.
struct Site {
    static runtime::Component component() { return {"transport", "ofi", 2}; }

    Site(ProcessName self, runtime::Modex& modex, Plan plan);

    Contact contact() const;
    Slots& slots_for(std::size_t bytes) { return bytes <= small_slots.bytes_each() ? small_slots : large_slots; }
    /// If not, a connection has one operation at a time. So memory is bounded, yet no slow peer holds up the others.
    bool has_slots_to_spare() const { return slot_bytes_taken_ < 4 * mib; }
    Operation& take_slot(Slots& slots, Operation::Owner& owner, std::size_t bytes) {
        Operation& slot = slots.take(owner, bytes);
        slot_bytes_taken_ += slots.bytes_each();
        return slot;
    }
    void give_back(Slots& slots, Operation& slot) {
        slot_bytes_taken_ -= slots.bytes_each();
        slots.give_back(slot);
    }
    Registration register_memory(std::span<std::byte> memory, Access access);

    /// As Transport::poll and Transport::arm, for all adapters.
    bool poll(Recipient& recipient);
    int arm();

    ProcessName self;
    runtime::Modex& modex;
    Secret secret;
    bool has_fallback;
    Port port;
    /// Each is null if there is none, or it does not open.
    std::unique_ptr<Port> second_rail;
    std::unique_ptr<ConnectedAtomics> connected_atomics;
    Capabilities capabilities;
    Registrar registrar;

    Slots small_slots{port, kib, 64};
    Slots large_slots{port, largest_frame, 8};
    Slots atomic_slots{connected_atomics ? *connected_atomics : static_cast<Domain&>(port), cache_line, 64};
    /// The connections that have work under way.
    std::vector<Connection*> busy;
    /// How many operations the second rail and the connected atomics have.
    int posted_elsewhere = 0;

private:
    bool poll_elsewhere(Recipient& recipient);

    std::size_t slot_bytes_taken_ = 0;
    unsigned rounds_ = 0;
    WaitSet armed_;
};

} // namespace tutti::transport::ofi
