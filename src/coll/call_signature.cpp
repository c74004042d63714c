#include "coll/call_signature.hpp"

#include <array>

namespace tutti::coll {
namespace {

constexpr std::array call_names{"another collective call",
                                "MPI_Barrier",
                                "MPI_Bcast",
                                "MPI_Gather",
                                "MPI_Scatter",
                                "MPI_Reduce",
                                "MPI_Allgather",
                                "MPI_Alltoall",
                                "MPI_Allreduce",
                                "MPI_Reduce_scatter_block",
                                "MPI_Reduce_scatter",
                                "MPI_Scan",
                                "MPI_Exscan",
                                "MPI_Gatherv",
                                "MPI_Scatterv",
                                "MPI_Allgatherv",
                                "MPI_Alltoallv",
                                "MPI_Alltoallw",
                                "MPI_Neighbor_allgather",
                                "MPI_Neighbor_allgatherv",
                                "MPI_Neighbor_alltoall",
                                "MPI_Neighbor_alltoallv",
                                "MPI_Neighbor_alltoallw"};
static_assert(call_names.size() == static_cast<std::size_t>(Collective::neighbor_alltoallw) + 1);

bool has_root(Collective collective) {
    return (collective >= Collective::broadcast && collective <= Collective::reduce) ||
           collective == Collective::gatherv || collective == Collective::scatterv;
}

} // namespace

CallSignature CallSignature::of(std::uint16_t digest) {
    const std::size_t call = digest >> 11;
    const auto operation = static_cast<datatype::Operation>(digest >> 7 & 15);
    if (call >= call_names.size() || operation > datatype::Operation::user)
        return {};
    const auto collective = static_cast<Collective>(call);
    return {collective, unknown, has_root(collective) ? digest % root_modulus : unknown, operation};
}

bool CallSignature::has_same_pattern(std::uint16_t digest) const {
    const CallSignature other = of(digest);
    return other.collective == collective && other.root == root % root_modulus;
}

std::string CallSignature::describe() const {
    std::string details;
    if (root != unknown)
        details += fmt::format(", root={}", root);
    if (operation != datatype::Operation::no_op)
        details += fmt::format(", op={}", datatype::name_of(operation));
    if (bytes != unknown)
        details += fmt::format(", {} bytes", bytes);
    const char* name = call_names[static_cast<std::size_t>(collective)];
    return details.empty() ? name : fmt::format("{}({})", name, details.substr(2));
}

} // namespace tutti::coll
