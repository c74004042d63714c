// A status's bytes, as elements of a datatype.
#include "c/p2p/envelope.hpp"

namespace tutti::c {
namespace {

using mpi::Type;

} // namespace

int Get_count(const MPI_Status* status, MPI_Datatype handle, CountOut count) {
    return guarded(handle, [&](Type& type) {
        const Count bytes = abi::status_bytes(real_status(status));
        const Count size = type.layout().size();
        if (bytes == 0)
            required(count, "count").set(0);
        else
            required(count, "count").set(size > 0 && bytes % size == 0 ? bytes / size : MPI_UNDEFINED);
    });
}

int Get_elements(const MPI_Status* status, MPI_Datatype handle, CountOut count) {
    return guarded(handle, [&](Type& type) {
        const Count bytes = abi::status_bytes(real_status(status));
        required(count, "count").set(type.layout().signature().basics_in(bytes).value_or(MPI_UNDEFINED));
    });
}

int Status_set_elements(MPI_Status* status, MPI_Datatype handle, Count count) {
    return guarded(handle, [&](Type& type) {
        abi::set_status_bytes(real_status(status), type.layout().signature().bytes_in(non_negative(count, "count")));
    });
}

} // namespace tutti::c
