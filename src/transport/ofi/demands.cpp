#include "transport/ofi/demands.hpp"

#include "base/settings.hpp"
#include "os/net/contact.hpp"

#include <glob.h>

#include <algorithm>
#include <array>

namespace tutti::transport::ofi {
namespace {

constexpr std::array known_providers{
    Demands{.provider = "verbs",
            .is_fast = true,
            .has_rdma = true,
            .atomics = HardwareAtomics::on_connected_endpoints,
            .locks_pools = true},
    Demands{.provider = "efa", .is_fast = true, .has_rdma = true},
    Demands{.provider = "cxi", .is_fast = true, .has_rdma = true, .atomics = HardwareAtomics::on_datagram_endpoint},
    Demands{.provider = "gni", .is_fast = true},
    // These make delivery reliable in software, and their puts and gets are messages.
    Demands{
        .provider = "opx", .is_fast = true, .chooses_adapter = true, .wakes_sleeper = false, .completes_early = true},
    Demands{
        .provider = "psm2", .is_fast = true, .chooses_adapter = true, .wakes_sleeper = false, .completes_early = true},
    Demands{
        .provider = "psm3", .is_fast = true, .chooses_adapter = true, .wakes_sleeper = false, .completes_early = true},
    Demands{.provider = "tcp", .listens_on_ip = true},
    Demands{.provider = "net", .listens_on_ip = true},
    Demands{.provider = "udp", .listens_on_ip = true},
    Demands{.provider = "sockets", .listens_on_ip = true},
};

/// Up to here ofi_rxm posts receives for each connection, and beyond for all together.
constexpr int most_with_own_receives = 32;
constexpr int receives_for_each = 128;
constexpr int receives_for_all = 2048;

bool exists(const char* pattern) {
    glob_t found{};
    const bool has_any = glob(pattern, GLOB_BRACE | GLOB_NOSORT, nullptr, &found) == 0;
    globfree(&found);
    return has_any;
}

} // namespace

Demands demands_of(std::string_view provider) {
    const auto* known = std::ranges::find(known_providers, provider.substr(0, provider.find(';')), &Demands::provider);
    if (known == known_providers.end())
        return {};
    // It makes datagrams reliable in software.
    if (provider.ends_with("ofi_rxd"))
        return {.provider = known->provider, .listens_on_ip = known->listens_on_ip, .locks_pools = known->locks_pools};
    return *known;
}

Count locked_bytes_for(int processes) {
    // ofi_rxm's pools grow by 1,024 buffers of a little over 16 KiB.
    constexpr Count buffers_per_chunk = 1024;
    constexpr Count chunk_bytes = 17 * mib;
    constexpr Count own_slots = 10 * mib;
    // A loan each way, and the connection's queues.
    constexpr Count for_each_peer = 2 * mib + 256 * kib;
    const Count peers = std::max(processes - 1, 1);
    const Count receives = processes > most_with_own_receives ? receives_for_all : peers * receives_for_each;
    // One more chunk for sends, and one for messages that come early.
    return (divide_rounding_up(receives, buffers_per_chunk) + 2) * chunk_bytes + own_slots + peers * for_each_peer;
}

std::vector<std::pair<const char*, std::string>> preferred_variables(int processes) {
    const bool shares_receives = processes > most_with_own_receives && has_fabric_device();
    std::vector<std::pair<const char*, std::string>> variables{
        // The default monitor patches mmap and its kin. opx will not open without one, and this other needs only a
        // thread.
        {"FI_MR_CACHE_MONITOR", exists("/sys/class/infiniband/hfi1_*") ? "userfaultfd" : "disabled"},
        // EFA would make files in /dev/shm for the ranks of a node.
        {"FI_EFA_ENABLE_SHM_TRANSFER", "0"},
        // By default cxi ends the process when the adapter has no room for more unexpected messages.
        {"FI_CXI_RX_MATCH_MODE", "hybrid"},
        // In microseconds. Each step of making a connection waits this long, and the default is ten times as much.
        {"FI_OFI_RXM_CM_PROGRESS_INTERVAL", "1000"},
        // Over TCP the default takes 50 MiB more in each process.
        {"FI_OFI_RXM_MSG_RX_SIZE", std::to_string(shares_receives ? receives_for_all : receives_for_each)},
        // ofi_rxm's completion queue has 256 entries for each, and devices allow from 32,767 to a few million.
        {"FI_UNIVERSE_SIZE", std::to_string(std::clamp(processes, 16, 8192))},
        // Tutti has a progress thread of its own, and psm3's would outlive MPI_Finalize.
        {"PSM3_RCVTHREAD", "0"},
        // In seconds. psm3 aborts the process if a peer computes for longer at first contact, or is out of reach.
        {"FI_PSM3_CONN_TIMEOUT", "3600"},
    };
    if (shares_receives)
        variables.emplace_back("FI_OFI_RXM_USE_SRX", "1");
    if (!settings().interfaces.empty()) {
        // psm3 picks its own interface, and would listen on all. The first pattern stands for InfiniBand.
        std::string subnets = "0x*";
        for (const os::Interface& each : os::chosen_interfaces(settings().interfaces))
            subnets += fmt::format(",{}/{}", each.address.prefix(each.prefix_bits).text(), each.prefix_bits);
        variables.insert(variables.end(),
                         {{"PSM3_SUBNETS", subnets}, {"PSM3_TCP_BINDTODEVICE", "1"}, {"PSM3_UDP_BINDTODEVICE", "1"}});
    }
    return variables;
}

bool has_fabric_device() {
    return exists("/sys/class/{infiniband,cxi,gni}/*");
}

} // namespace tutti::transport::ofi
