#include "transport/ofi/open.hpp"

#include "os/locked_memory.hpp"
#include "os/system.hpp"
#include "transport/ofi/demands.hpp"
#include "transport/ofi/fallback.hpp"

#include <cstdlib>

namespace tutti::transport::ofi {
namespace {

/// Throws unless `ulimit -l` leaves room for the provider's pools.
Plan plan_for(std::vector<Info> rails, int processes, int on_node, bool has_fallback) {
    const std::string_view name = rails.front()->fabric_attr->prov_name;
    const Count share = os::memory_share(on_node);
    Plan plan{std::move(rails), INT64_MAX, share / 2, has_fallback};
    const Count needed = locked_bytes_for(processes);
    const std::optional<Count> limit = demands_of(name).locks_pools ? os::lock_limit() : std::nullopt;
    if (!limit)
        return plan;
    if (*limit < needed)
        fail(ErrorClass::no_mem,
             "`ulimit -l` is {}, and libfabric's provider {} may lock {} KiB in a job of {}; set memlock to unlimited "
             "in /etc/security/limits.conf, or LimitMEMLOCK in the scheduler's unit",
             *limit / kib, name, needed / kib, processes);
    // A second rail has pools of its own, and locks the same pages again.
    if (*limit < 2 * (needed + share))
        plan.rails.resize(1);
    plan.lock_budget = *limit / std::ssize(plan.rails) - needed;
    return plan;
}

Plan plan_for(std::vector<Info> rails, runtime::Job& job, bool has_fallback) {
    return plan_for(std::move(rails), job.size(), job.own_share().size(), has_fallback);
}

int turn_in(runtime::Job& job) {
    return job.own_share().slot_of(job.self().rank);
}

std::string provider_hint() {
    const char* wanted = std::getenv("FI_PROVIDER");
    return fmt::format("{}; `fi_info -t FI_EP_RDM -c FI_TAGGED` lists those that could serve",
                       wanted ? fmt::format(" that FI_PROVIDER={} allows", wanted) : "");
}

/// Empty where the host's devices are not meant for it: many Ethernet adapters show as idle RDMA devices.
std::vector<Info> fast_rails(int turn) {
    std::vector<Info> rails = Library::get() ? best_rails(turn) : std::vector<Info>();
    if (!rails.empty() && !is_fast(*rails.front()))
        rails.clear();
    return rails;
}

} // namespace

std::unique_ptr<Transport> open_network(runtime::Job& job, runtime::Modex& modex) {
    const Quarantine quarantine(job.size());
    if (!Library::get())
        fail(ErrorClass::other, "TUTTI_TRANSPORTS asks for ofi, but libfabric.so.1 cannot be loaded on {}",
             os::host_name());
    std::vector<Info> rails = best_rails(turn_in(job));
    if (rails.empty())
        fail(ErrorClass::other, "libfabric has no provider of reliable tagged messages on {}{}", os::host_name(),
             provider_hint());
    return std::make_unique<OfiTransport>(job.self(), modex, plan_for(std::move(rails), job, false));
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
        if (std::vector<Info> rails = fast_rails(turn_in(job)); !rails.empty())
            fabric = std::make_unique<OfiTransport>(job.self(), modex, plan_for(std::move(rails), job, true));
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
    std::vector<Info> rails = fast_rails(0);
    if (rails.empty())
        fail(ErrorClass::other, "libfabric has no fast provider{}", provider_hint());
    const Port port(std::move(plan_for(std::move(rails), processes, 1, false).rails.front()));
    return fmt::format("{} on {}", port.provider(), port.device());
}

} // namespace tutti::transport::ofi
