#pragma once

#include "base/numbers.hpp"
#include "transport/ofi/domain.hpp"

#include <list>

namespace tutti::transport::ofi {

/// Operations that each come with registered memory of one size. The pool grows by a slab at a time.
class Slots {
public:
    Slots(Domain& domain, std::size_t bytes_each, std::size_t per_slab)
        : domain_(domain), bytes_each_(round_up(static_cast<Count>(bytes_each), cache_line)), per_slab_(per_slab) {}

    std::size_t bytes_each() const { return bytes_each_; }

    Operation& take(Operation::Owner& owner, std::size_t bytes) {
        if (free_.empty())
            grow();
        Operation& slot = *free_.back();
        free_.pop_back();
        slot.owner = &owner;
        slot.bytes = bytes;
        return slot;
    }
    void give_back(Operation& slot) { free_.push_back(&slot); }

private:
    struct Slab {
        // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch every page
        std::unique_ptr<std::byte[]> memory;
        MemoryRegion registration;
        std::vector<Operation> slots;
    };

    void grow() {
        Slab& slab = slabs_.emplace_back();
        slab.memory.reset(new std::byte[per_slab_ * bytes_each_]);
        slab.registration =
            domain_.register_memory(slab.memory.get(), per_slab_ * bytes_each_, FI_SEND | FI_RECV | FI_READ | FI_WRITE);
        for (std::size_t index = 0; index < per_slab_; ++index)
            slab.slots.push_back({.data = &slab.memory[index * bytes_each_], .registration = slab.registration.get()});
        for (Operation& slot : slab.slots)
            give_back(slot);
    }

    Domain& domain_;
    std::size_t bytes_each_;
    std::size_t per_slab_;
    std::list<Slab> slabs_;
    std::vector<Operation*> free_;
};

} // namespace tutti::transport::ofi
