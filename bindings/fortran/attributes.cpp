#include "fortran/attributes.hpp"

#include "base/immortal.hpp"

#include <bit>
#include <mutex>
#include <unordered_set>

namespace tutti::fortran {
namespace {

static_assert(std::endian::native == std::endian::little, "C reads a value from MPI_ATTR_PUT through an int*");

constexpr int keys_of_ints[] = {
    MPI_TAG_UB,       MPI_HOST,          MPI_IO,  MPI_WTIME_IS_GLOBAL, MPI_APPNUM,
    MPI_LASTUSEDCODE, MPI_UNIVERSE_SIZE, MPIX_FT, MPI_WIN_DISP_UNIT,   MPI_WIN_CREATE_FLAVOR,
    MPI_WIN_MODEL};

bool holds_int(int keyval) {
    return std::find(std::begin(keys_of_ints), std::end(keys_of_ints), keyval) != std::end(keys_of_ints);
}

/// One copy of each value that Fortran has stored. They last, since a copy callback in C may share one among objects.
struct Values {
    std::mutex mutex;
    std::unordered_set<MPI_Aint> values;
    std::unordered_set<const void*> addresses;
};

Values& stored() {
    static Immortal<Values> values;
    return *values;
}

} // namespace

void* to_attribute(MPI_Aint value) {
    const std::scoped_lock lock{stored().mutex};
    const MPI_Aint* copy = &*stored().values.insert(value).first;
    stored().addresses.insert(copy);
    return const_cast<MPI_Aint*>(copy);
}

MPI_Aint from_attribute(void* attribute) {
    const std::scoped_lock lock{stored().mutex};
    return stored().addresses.contains(attribute) ? *static_cast<MPI_Aint*>(attribute)
                                                  : reinterpret_cast<MPI_Aint>(attribute);
}

int to_keyval(MPI_Fint keyval) {
    constexpr bool mpich = std::is_integral_v<MPI_Comm>;
    const auto in_c = static_cast<int>(static_cast<unsigned>(keyval) - 1);
    return mpich && (holds_int(in_c) || in_c == MPI_WIN_BASE || in_c == MPI_WIN_SIZE) ? in_c : keyval;
}

MPI_Aint from_attribute(void* attribute, int keyval) {
    if (holds_int(keyval))
        return *static_cast<int*>(attribute);
    return keyval == MPI_WIN_SIZE ? *static_cast<MPI_Aint*>(attribute) : from_attribute(attribute);
}

} // namespace tutti::fortran
