#pragma once

#include "memory/registration_cache.hpp"
#include "transport/ofi/domain.hpp"

#include <list>

namespace tutti::transport::ofi {

/// Registers the program's memory for puts, gets and atomics, within a budget of locked bytes.
class Registrar {
public:
    /// Some memory's registrations, one for each rail that has taken it.
    struct Regions {
        Regions(Count& locked, AddressRange range, Count bytes) : locked(locked), range(range), bytes(bytes) {
            locked += bytes;
        }
        Regions(const Regions&) = delete;
        Regions& operator=(const Regions&) = delete;
        ~Regions() { locked -= bytes; }

        Count& locked;
        AddressRange range;
        /// Of the pages that hold it.
        Count bytes;
        std::array<MemoryRegion, most_rails> on_rail;
    };

    /// A RemoteAddress holds what the provider takes, which may be 0, with this bit set.
    static constexpr std::uint64_t bias = std::uint64_t{1} << 63;

    Registrar(std::vector<Domain*> rails, Count budget, Count most_cached)
        : rails_(std::move(rails)), budget_(budget), cache_(std::min(budget, most_cached)) {}

    /// Each is empty if the memory cannot be registered.
    Registration register_memory(std::span<std::byte> memory, Access access);
    Registration register_for_atomics(std::span<std::byte> memory, Domain& domain);
    /// For a registration that this has made.
    static const std::shared_ptr<Regions>& regions_of(const Registration& registration);

    memory::RegistrationCache& cache() { return cache_; }

private:
    struct Hold;

    std::shared_ptr<Regions> try_register(std::span<Domain* const> rails, AddressRange range, Access access);
    static Registration hold(const Domain& domain, std::uintptr_t start, std::shared_ptr<Regions> regions);

    std::vector<Domain*> rails_;
    Count budget_;
    Count locked_ = 0;
    /// Writable memory that the cache cannot keep, such as a window's, while whoever registered it vouches for it.
    std::list<std::shared_ptr<Regions>> vouched_for_;
    memory::RegistrationCache cache_;
};

} // namespace tutti::transport::ofi
