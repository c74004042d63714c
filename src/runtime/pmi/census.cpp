#include "runtime/pmi/census.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text_hash.hpp"
#include "os/procfs.hpp"
#include "os/system.hpp"
#include "runtime/protocol.hpp"

#include <unistd.h>

namespace tutti::runtime::foreign {
namespace {

std::uint64_t own_node() {
    const std::uint64_t host = mix_text(::geteuid(), os::boot_id() + os::host_name());
    return mix(mix(host, os::namespace_id("net")), os::namespace_id("pid"));
}

Layout lay_out(Exchange& exchange, int size) {
    std::map<std::uint64_t, int> numbers;
    std::vector<int> nodes(static_cast<std::size_t>(size));
    for (int rank = 0; int& node : nodes)
        node = numbers.emplace(arrival_of(exchange, rank++).node, std::ssize(numbers)).first->second;
    return Layout::of(nodes);
}

} // namespace

Census take_census(Exchange& exchange, Client::Identity identity) {
    if (identity.rank < 0 || identity.rank >= identity.size || identity.size > most_ranks)
        fail(ErrorClass::other, "the launcher calls this process rank {} of {}, but a job has from 1 to {} ranks",
             identity.rank, identity.size, most_ranks);
    exchange.post("arrival", Arrival{own_node(), ::getpid(), std::max(identity.app_number, 0), os::host_name()});
    exchange.meet();
    if (identity.rank == 0)
        exchange.post("census", Census{draw_job_id(), lay_out(exchange, identity.size),
                                       static_cast<int>(settings().launch_fanout)});
    exchange.meet();
    auto census = exchange.read<Census>(0, "census");
    if (!census.layout.is_sound(most_ranks) || census.layout.size() != identity.size)
        fail(ErrorClass::other, "the ranks disagree on the job's size, which the launcher gave here as {}",
             identity.size);
    return census;
}

Arrival arrival_of(Exchange& exchange, int rank) {
    return exchange.read<Arrival>(rank, "arrival");
}

} // namespace tutti::runtime::foreign
