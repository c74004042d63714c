#include "mpi/info/memory_kinds.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

bool is_supported(std::string_view kind) {
    constexpr std::string_view supported = "system mpi mpi:alloc_mem mpi:win_allocate mpi:win_allocate_shared "
                                           "cuda cuda:host cuda:device cuda:managed "
                                           "rocm rocm:host rocm:device rocm:managed";
    return std::ranges::count(split(supported, " "), kind) > 0;
}

} // namespace

std::string granted_memory_kinds(std::string_view requested) {
    std::vector<std::string_view> kinds = split(requested, ", ");
    kinds.insert(kinds.end(), {"mpi", "system"});
    std::string granted;
    for (auto kind = kinds.begin(); kind != kinds.end(); ++kind)
        if (is_supported(*kind) && std::find(kinds.begin(), kind, *kind) == kind)
            granted.append(granted.empty() ? "" : ",").append(*kind);
    return granted;
}

std::string memory_kinds_of(const Session* session) {
    return granted_memory_kinds(session ? session->hints().get(memory_kinds_key).value_or("") : "");
}

void accept_asserted_memory_kinds(const Hints& given, Hints& kept) {
    const std::string_view asserted = given.get(asserted_memory_kinds_key).value_or("");
    const std::vector<std::string_view> kinds = split(asserted, ", ");
    if (!kinds.empty() && std::all_of(kinds.begin(), kinds.end(), is_supported))
        kept.set(asserted_memory_kinds_key, asserted);
}

} // namespace tutti::mpi
