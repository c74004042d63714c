#include "c/coll/collective.hpp"

namespace tutti::c {
namespace {

void require_arrays(int number, bool are_given, const char* name) {
    if (number > 0 && !are_given)
        fail(ErrorClass::arg, "an array that describes the blocks of {} is a null pointer", name);
}

/// With MPI_BOTTOM, the displacement is the address.
Buffer block_at(const void* data, Count offset, Count count, const mpi::Type& type, const char* name) {
    return buffer(data == MPI_IN_PLACE ? data : datatype::displace(data, offset), count, type, name);
}

} // namespace

HeldBlocks VariedSide::blocks(int number, const char* name) const {
    require_arrays(number, counts && displacements, name);
    const mpi::Type& elements = committed_type(type);
    return HeldBlocks::listing(number, [&](int index) {
        const Count offset = counts[index] > 0 ? checked_multiply(displacements[index], elements.layout().extent()) : 0;
        return block_at(data, offset, counts[index], elements, name);
    });
}

/// Programs leave the type of an empty block unset.
HeldBlocks TypedSide::blocks(int number, const char* name) const {
    require_arrays(number, counts && displacements && types, name);
    return HeldBlocks::listing(number, [&](int index) {
        if (counts[index] == 0)
            return Buffer{};
        return block_at(data, displacements[index], counts[index], committed_type(types[index]), name);
    });
}

} // namespace tutti::c
