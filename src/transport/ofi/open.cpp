#include "transport/ofi/open.hpp"

#include "os/locked_memory.hpp"
#include "os/system.hpp"
#include "transport/ofi/demands.hpp"
#include "transport/ofi/fallback.hpp"

#include <cstdlib>

namespace tutti::transport::ofi {
namespace {

void check_lock_limit(const fi_info& provider, int processes) {
    const std::string_view name = provider.fabric_attr->prov_name;
    const Count needed = locked_bytes_for(processes);
    if (const auto limit = demands_of(name).locks_pools ? os::lock_limit_below(needed) : std::nullopt)
        fail(ErrorClass::no_mem,
             "`ulimit -l` is {}, and libfabric's provider {} may lock {} KiB in a job of {}; set memlock to unlimited "
             "in /etc/security/limits.conf, or LimitMEMLOCK in the scheduler's unit",
             *limit / kib, name, needed / kib, processes);
}

std::string provider_hint() {
    const char* wanted = std::getenv("FI_PROVIDER");
    return fmt::format("{}; `fi_info -t FI_EP_RDM -c FI_TAGGED` lists those that could serve",
                       wanted ? fmt::format(" that FI_PROVIDER={} allows", wanted) : "");
}

/// Null where the host's devices are not meant for it: many Ethernet adapters show as idle RDMA devices.
Info fast_provider(int processes) {
    Info provider = Library::get() ? best_provider() : nullptr;
    if (!provider || !is_fast(*provider))
        return nullptr;
    check_lock_limit(*provider, processes);
    return provider;
}

} // namespace

std::unique_ptr<Transport> open_network(runtime::Job& job, runtime::Modex& modex) {
    const Quarantine quarantine(job.size());
    if (!Library::get())
        fail(ErrorClass::other, "TUTTI_TRANSPORTS asks for ofi, but libfabric.so.1 cannot be loaded on {}",
             os::host_name());
    Info provider = best_provider();
    if (!provider)
        fail(ErrorClass::other, "libfabric has no provider of reliable tagged messages on {}{}", os::host_name(),
             provider_hint());
    check_lock_limit(*provider, job.size());
    return std::make_unique<OfiTransport>(job.self(), modex, std::move(provider), false);
}

std::unique_ptr<Transport> prefer_fast_network(runtime::Job& job, runtime::Modex& modex,
                                               std::unique_ptr<Transport> fallback) {
    if (!has_fabric_device())
        return fallback;
    const auto explain = [&job](std::string_view cause) {
        if (!job.own_share().control_block()->has_explained_tcp.exchange(true))
            fmt::print(stderr, "tutti: {} falls back on TCP, since {}. TUTTI_TRANSPORTS=shm,tcp avoids the fabric.\n",
                       os::host_name(), cause);
    };
    std::unique_ptr<OfiTransport> fabric;
    try {
        const Quarantine quarantine(job.size());
        if (Info provider = fast_provider(job.size()))
            fabric = std::make_unique<OfiTransport>(job.self(), modex, std::move(provider), true);
    } catch (const Error& error) {
        explain(error.what());
    }
    if (!fabric)
        return fallback;
    return std::make_unique<FabricWithFallback>(std::move(fabric), std::move(fallback), explain);
}

std::string try_fast_network() {
    constexpr int processes = 2;
    const Quarantine quarantine(processes);
    Info provider = fast_provider(processes);
    if (!provider)
        fail(ErrorClass::other, "libfabric has no fast provider{}", provider_hint());
    const Port port(std::move(provider));
    return fmt::format("{} on {}", port.provider(), port.device());
}

} // namespace tutti::transport::ofi
