#include "fortran/attributes.hpp"

#include <bit>

namespace tutti::fortran {
namespace {

static_assert(std::endian::native == std::endian::little, "C reads a value from MPI_ATTR_PUT through an int*");

constexpr std::array<int, 13> predefined_keys{
    MPI_TAG_UB, MPI_HOST,     MPI_IO,       MPI_WTIME_IS_GLOBAL, MPI_APPNUM,    MPI_LASTUSEDCODE,     MPI_UNIVERSE_SIZE,
    MPIX_FT,    MPI_WIN_BASE, MPI_WIN_SIZE, MPI_WIN_DISP_UNIT,   MPI_WIN_MODEL, MPI_WIN_CREATE_FLAVOR};

} // namespace

int to_keyval(MPI_Fint keyval) {
    constexpr bool mpich = std::is_integral_v<MPI_Comm>;
    const auto in_c = static_cast<int>(static_cast<unsigned>(keyval) - 1);
    return mpich && std::ranges::count(predefined_keys, in_c) > 0 ? in_c : keyval;
}

} // namespace tutti::fortran
