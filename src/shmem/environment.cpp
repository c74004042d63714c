#include "shmem/environment.hpp"

#include "shmem/api.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace tutti::shmem {
namespace {

constexpr Count default_size = 64 * mib;

const char* variable(std::string_view name) {
    const char* value = std::getenv(fmt::format("SHMEM_{}", name).c_str());
    return value ? value : std::getenv(fmt::format("SMA_{}", name).c_str());
}

void print_variables() {
    fmt::print("  SHMEM_VERSION         if set, print the library's version at the start\n"
               "  SHMEM_INFO            if set, print this text\n"
               "  SHMEM_DEBUG           if set, each PE says how it reaches the others\n"
               "  SHMEM_SYMMETRIC_SIZE  the size with which the heap starts, as in 3.5G; now {} bytes\n",
               symmetric_size());
}

} // namespace

const char* vendor_name() {
    return "Tutti";
}

Count symmetric_size() {
    const char* text = variable("SYMMETRIC_SIZE");
    if (!text)
        return default_size;
    double number = 0;
    const auto [rest, error] = std::from_chars(text, text + std::strlen(text), number);
    // Whatever follows the suffix is ignored (OpenSHMEM 1.6, section 8).
    const std::size_t power = *rest ? std::string_view(" kmgt").find(static_cast<char>(std::tolower(*rest))) : 0;
    if (error != std::errc{} || !std::isfinite(number) || number < 0 || power == std::string_view::npos)
        fail(ErrorClass::arg, "SHMEM_SYMMETRIC_SIZE is '{}', but must be a number that K, M, G or T may follow", text);
    return static_cast<Count>(std::min(std::ceil(std::ldexp(number, 10 * static_cast<int>(power))), 0x1p62));
}

void print_greeting() {
    if (addresses.own_pe == 0 && (variable("VERSION") || variable("INFO"))) {
        fmt::print("{}, OpenSHMEM 1.6\n", vendor_name());
        if (variable("INFO"))
            print_variables();
        std::fflush(stdout);
    }
    if (variable("DEBUG"))
        fmt::print(stderr, "tutti: PE {} of {} reaches {}\n", addresses.own_pe, addresses.pe_count,
                   addresses.uses_messages ? "some PEs by messages" : "every PE by loads and stores");
}

} // namespace tutti::shmem
