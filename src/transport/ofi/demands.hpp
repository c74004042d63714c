#pragma once

#include "base/numbers.hpp"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What each of libfabric's providers needs of its user.
namespace tutti::transport::ofi {

/// Where a provider has atomics that take no processor's time at the target.
enum class HardwareAtomics : std::uint8_t {
    none,
    on_datagram_endpoint,
    on_connected_endpoints, ///< ofi_rxm, which gives it reliable datagrams, does them in software
};

struct Demands {
    std::string_view provider;
    /// Whether it drives hardware that outruns Tutti's own TCP.
    bool is_fast = false;
    /// Whether its puts and gets take no processor's time at the target.
    bool has_rdma = false;
    HardwareAtomics atomics = HardwareAtomics::none;
    /// Whether it finds the nearest adapter by itself, and stripes if it is told to.
    bool chooses_adapter = false;
    /// Whether it opens ports on an IP address that its offer names.
    bool listens_on_ip = false;
    /// If not, its queue's descriptor becomes readable only while the queue is being read.
    bool wakes_sleeper = true;
    /// Whether a send that has completed may still need its sender to poll.
    bool completes_early = false;
    /// Whether its memory counts against `ulimit -l`, in pools that fail silently when they cannot grow.
    bool locks_pools = false;
};

/// For a provider such as "verbs;ofi_rxm". One that is not known has none.
Demands demands_of(std::string_view provider);

/// What a provider that locks its pools may need, in a job of so many processes.
Count locked_bytes_for(int processes);

/// The variables to load libfabric with, for a job of so many processes. It takes its settings from nowhere else.
std::vector<std::pair<const char*, std::string>> preferred_variables(int processes);

/// Whether the kernel shows a device that a fast provider could drive. It is far cheaper than to load libfabric.
bool has_fabric_device();

} // namespace tutti::transport::ofi
