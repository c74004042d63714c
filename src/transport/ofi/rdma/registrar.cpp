#include "transport/ofi/rdma/registrar.hpp"

#include <unistd.h>

#include <algorithm>

namespace tutti::transport::ofi {
namespace {

AddressRange range_of(std::span<const std::byte> memory) {
    const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
    return {start, start + memory.size()};
}

AddressRange pages_around(AddressRange range) {
    const auto mask = static_cast<std::uintptr_t>(::getpagesize()) - 1;
    return {range.start & ~mask, (range.end + mask) & ~mask};
}

} // namespace

struct Registrar::Hold final : Registration::Handle {
    explicit Hold(std::shared_ptr<Regions> regions) : regions(std::move(regions)) {}
    ~Hold() override {
        if (list)
            list->erase(position);
    }

    std::shared_ptr<Regions> regions;
    /// Set if this vouches for the memory.
    std::list<std::shared_ptr<Regions>>* list = nullptr;
    std::list<std::shared_ptr<Regions>>::iterator position;
};

const std::shared_ptr<Registrar::Regions>& Registrar::regions_of(const Registration& registration) {
    return static_cast<const Hold&>(*registration.handle).regions;
}

Registration Registrar::register_memory(std::span<std::byte> memory, Access access) {
    const Domain& first = *rails_.front();
    const AddressRange range = range_of(memory);
    const AddressRange pages = pages_around(range);
    if (auto cached = std::static_pointer_cast<Regions>(cache_.find(pages)))
        return hold(first, range.start, std::move(cached));
    for (const std::shared_ptr<Regions>& each : vouched_for_)
        if (each->range.contains(range))
            return hold(first, range.start, each);
    // A buffer that is sent from is often received into next.
    if (auto made = cache_.admits(pages) ? try_register(rails_, pages, Access::read_and_write) : nullptr) {
        cache_.insert(pages, made);
        return hold(first, range.start, std::move(made));
    }

    Registration registration = hold(first, range.start, try_register(rails_, range, access));
    if (registration && access == Access::read_and_write) {
        auto& held = static_cast<Hold&>(*registration.handle);
        held.list = &vouched_for_;
        held.position = vouched_for_.insert(vouched_for_.end(), held.regions);
    }
    return registration;
}

Registration Registrar::register_for_atomics(std::span<std::byte> memory, Domain& domain) {
    const AddressRange range = range_of(memory);
    return hold(domain, range.start, try_register(std::array{&domain}, range, Access::atomic));
}

std::shared_ptr<Registrar::Regions> Registrar::try_register(std::span<Domain* const> rails, AddressRange range,
                                                            Access access) {
    auto regions = std::make_shared<Regions>(locked_, range, static_cast<Count>(pages_around(range).size()));
    if (regions->bytes > budget_)
        return nullptr;
    while (locked_ > budget_)
        if (!cache_.evict())
            return nullptr;
    const std::uint64_t flags = FI_WRITE | FI_REMOTE_READ | (access == Access::read ? 0 : FI_READ | FI_REMOTE_WRITE);
    for (std::size_t rail = 0; rail < rails.size(); ++rail)
        regions->on_rail[rail] =
            rails[rail]->try_register(reinterpret_cast<std::byte*>(range.start), range.size(), flags);
    return regions->on_rail.front() ? regions : nullptr;
}

Registration Registrar::hold(const Domain& domain, std::uintptr_t start, std::shared_ptr<Regions> regions) {
    if (!regions)
        return {};
    RemoteAddress address{bias | (domain.requires_mode(FI_MR_VIRT_ADDR) ? start : start - regions->range.start)};
    std::ranges::transform(regions->on_rail, address.keys.begin(),
                           [](const MemoryRegion& each) { return each ? fi_mr_key(each.get()) : FI_KEY_NOTAVAIL; });
    return {address, std::make_unique<Hold>(std::move(regions))};
}

} // namespace tutti::transport::ofi
