#include "c/info.hpp"
#include "quirks.hpp"

#include <bit>
#include <cstring>

namespace tutti::c {
namespace {

using mpi::PredefinedType;

constexpr std::pair<const char*, PredefinedType> sized_fortran_types[]{
    {"mpi_logical_size", PredefinedType::mpi_logical},
    {"mpi_integer_size", PredefinedType::mpi_integer},
    {"mpi_real_size", PredefinedType::mpi_real},
    {"mpi_double_precision_size", PredefinedType::mpi_double_precision},
};

constexpr const char* optional_fortran_types[]{"logical1", "logical2",  "logical4",  "logical8",      "logical16",
                                               "integer1", "integer2",  "integer4",  "integer8",      "integer16",
                                               "real2",    "real4",     "real8",     "real16",        "complex4",
                                               "complex8", "complex16", "complex32", "double_complex"};

/// Only a library that does not know its Fortran compiler takes these from the program (MPI 5.0, section 20.4).
int refuse_fortran_facts() {
    return guarded([] { fail(ErrorClass::abi, "Fortran's types are already set: they are gfortran's defaults"); });
}

} // namespace

int Abi_get_version(int* major, int* minor) {
    return guarded([&] {
        required(major, "abi_major") = MPI_ABI_VERSION;
        required(minor, "abi_minor") = MPI_ABI_SUBVERSION;
    });
}

int Abi_get_info(MPI_Info* info) {
    return guarded([&] {
        const std::string size = std::to_string(sizeof(Count));
        give_info(info, {{"mpi_aint_size", size}, {"mpi_count_size", size}, {"mpi_offset_size", size}});
    });
}

int Abi_get_fortran_info(MPI_Info* info) {
    return guarded([&] {
        if (abi::quirks.header_predates_4_1) {
            required(info, "info") = MPI_INFO_NULL;
            return;
        }
        mpi::Hints facts;
        for (const auto& [key, type] : sized_fortran_types)
            facts.set(key, std::to_string(mpi::Type::predefined(type).layout().size()));
        for (const char* type : optional_fortran_types)
            facts.set(fmt::format("mpi_{}_supported", type), "true");
        give_info(info, facts);
    });
}

int Abi_get_fortran_booleans(int size, void* true_value, void* false_value, int* is_set) {
    return guarded([&] {
        if (size < 1 || size > 16 || !std::has_single_bit(static_cast<unsigned>(size)))
            fail(ErrorClass::arg, "logical_size is {}, but a LOGICAL has 1, 2, 4, 8 or 16 bytes", size);
        required(is_set, "is_set") = 1;
        char* truth = &required(static_cast<char*>(true_value), "logical_true");
        std::memset(&required(static_cast<char*>(false_value), "logical_false"), 0, size);
        std::memset(truth, 0, size);
        truth[std::endian::native == std::endian::little ? 0 : size - 1] = 1;
    });
}

int Abi_set_fortran_info(MPI_Info /*info*/) {
    return refuse_fortran_facts();
}

int Abi_set_fortran_booleans(int /*size*/, void* /*true_value*/, void* /*false_value*/) {
    return refuse_fortran_facts();
}

} // namespace tutti::c
