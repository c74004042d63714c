#include "mpi/comm/split_by_resource.hpp"

#include "base/text.hpp"
#include "coll/blocking.hpp"
#include "mpi/comm/derive.hpp"
#include "os/cpu/hardware.hpp"
#include "rma/node_block.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

constexpr std::string_view shared_memory = "mpi_shared_memory";

std::string uri_of(std::size_t kind) {
    return fmt::format("hwloc://{}", os::hardware_kinds[kind]);
}

/// The lowest rank on this node, of both groups together.
std::int64_t node_colour(Communicator& parent) {
    const engine::ProcessSet& members = parent.whole_group().members();
    int rank = 0;
    while (!rma::is_on_this_node(members[rank]))
        ++rank;
    return rank;
}

Ref<Communicator> with_resource_hint(Ref<Communicator> part, std::string_view resource) {
    if (part)
        part->hints().set(resource_type_key, resource);
    return part;
}

Ref<Communicator> split_by_instance(Communicator& parent, int key, std::size_t kind, int instance) {
    const std::int64_t colour = instance < 0 ? no_colour : node_colour(parent) << 32 | instance;
    return with_resource_hint(split_by_colour(parent, colour, key), uri_of(kind));
}

} // namespace

Ref<Communicator> split_by_node(Communicator& parent, int key) {
    return split_by_colour(parent, node_colour(parent), key);
}

Ref<Communicator> split_by_hardware(Communicator& parent, int key, const Hints& hints) {
    const std::string_view wanted = hints.get(resource_type_key).value_or("");
    if (wanted == shared_memory)
        return with_resource_hint(split_by_node(parent, key), shared_memory);
    for (std::size_t kind = 0; kind < os::hardware_kinds.size(); ++kind)
        if (equal_ignoring_case(wanted, os::hardware_kinds[kind]) || equal_ignoring_case(wanted, uri_of(kind)))
            return split_by_instance(parent, key, kind, os::current_placement()[kind]);
    return split_by_colour(parent, no_colour, key);
}

Ref<Communicator> split_by_resource(Communicator& parent, int key, const Hints& hints) {
    const std::optional<std::string_view> name = hints.get("mpi_pset_name");
    if (!name)
        return split_by_hardware(parent, key, hints);
    if (hints.get(resource_type_key))
        fail(ErrorClass::info, "info has both mpi_pset_name and {}, but may have only one", resource_type_key);
    const Members set = parent.session() ? Session::find_process_set(*name) : nullptr;
    return split_by_colour(parent, set ? static_cast<std::int64_t>(set->hash() >> 1) : no_colour, key);
}

Ref<Communicator> split_by_next_level(Communicator& parent, int key) {
    const Ref<Communicator> node = split_by_node(parent, key);
    if (!node || node->whole_group().size() < parent.whole_group().size())
        return with_resource_hint(node, uri_of(0));
    const os::Placement own = os::current_placement();
    const std::vector<os::Placement> all = coll::allgather_value(node->whole_group(), own);
    for (std::size_t kind = 0; kind < own.size(); ++kind)
        if (std::any_of(all.begin(), all.end(), [&](const os::Placement& each) { return each[kind] != own[kind]; }))
            return split_by_instance(*node, key, kind, own[kind]);
    return nullptr;
}

Hints describe_hardware() {
    Hints hints;
    const os::Placement placement = os::current_placement();
    for (std::size_t kind = 0; kind < placement.size(); ++kind)
        if (placement[kind] != os::no_such_hardware)
            hints.set(uri_of(kind), placement[kind] >= 0 ? "true" : "false");
    return hints;
}

} // namespace tutti::mpi
