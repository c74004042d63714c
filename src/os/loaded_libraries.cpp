#include "os/loaded_libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <set>
#include <string_view>

namespace tutti::os {
namespace {

constinit void* const unscanned = const_cast<void**>(&unscanned);
/// Under the loader's lock.
constinit bool has_stopped_watching = false;
constinit std::atomic<std::uint64_t> own_loads = 0;
/// The last that Tutti has loaded for itself, or null.
constinit std::atomic<const link_map*> last_own_library = nullptr;

/// Runs `read(additions)` while the loader's list cannot change.
template <typename Read>
void with_list_locked(Read read) {
    dl_iterate_phdr(
        [](dl_phdr_info* first, std::size_t /*size*/, void* function) {
            (*static_cast<Read*>(function))(first->dlpi_adds);
            return 1;
        },
        &read);
}

std::string_view file_name_of(const link_map& library) {
    const std::string_view path = library.l_name;
    return path.substr(path.rfind('/') + 1);
}

/// Calls `use` with each text of one kind in a library's dynamic section.
template <typename Use>
void for_each_name(const link_map& library, ElfW(Sxword) tag, Use use) {
    ElfW(Addr) strings = 0;
    for (const ElfW(Dyn)* entry = library.l_ld; entry && entry->d_tag != DT_NULL; ++entry)
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
    // The loader cannot relocate a section that is read-only, as the vDSO's is.
    if (strings < library.l_addr)
        strings += library.l_addr;
    for (const ElfW(Dyn)* entry = library.l_ld; entry && entry->d_tag != DT_NULL; ++entry)
        if (entry->d_tag == tag)
            use(std::string_view(reinterpret_cast<const char*>(strings + entry->d_un.d_val)));
}

/// A library that one of the first ones needs is one of them, and so is all that comes before it.
const link_map& last_library_from_start() {
    std::set<std::string_view> needed;
    const link_map* last = nullptr;
    for (const link_map* each = _r_debug.r_map; each; each = each->l_next) {
        bool is_needed = !last || needed.contains(file_name_of(*each));
        for_each_name(*each, DT_SONAME, [&](std::string_view name) { is_needed |= needed.contains(name); });
        while (is_needed && last != each) {
            last = last ? last->l_next : each;
            for_each_name(*last, DT_NEEDED, [&](std::string_view name) { needed.insert(name); });
        }
    }
    return *last; // NOLINT(clang-analyzer-core.uninitialized.UndefReturn): the list starts with the program
}

const link_map* last_library() {
    const link_map* last = _r_debug.r_map;
    with_list_locked([&](unsigned long long /*additions*/) {
        while (last->l_next)
            last = last->l_next;
    });
    return last;
}

} // namespace

constinit std::atomic<void* const*> detail::watched_link = &unscanned;

std::uint64_t libraries_generation() {
    std::uint64_t generation = own_loads;
    with_list_locked([&](unsigned long long additions) { generation += additions; });
    return generation;
}

std::vector<std::string> list_libraries() {
    std::vector<std::string> paths;
    with_list_locked([&](unsigned long long /*additions*/) {
        for (const link_map* each = _r_debug.r_map; each; each = each->l_next)
            paths.emplace_back(each->l_name);
    });
    return paths;
}

void watch_libraries(std::uint64_t generation) {
    with_list_locked([&](unsigned long long additions) {
        if (has_stopped_watching || own_loads + additions != generation)
            return;
        static const link_map& from_start = last_library_from_start();
        const link_map* own = last_own_library;
        detail::watched_link = reinterpret_cast<void* const*>(&(own ? own : &from_start)->l_next);
    });
}

void stop_watching_libraries() {
    with_list_locked([](unsigned long long /*additions*/) {
        has_stopped_watching = true;
        detail::watched_link = &unscanned;
    });
}

LoadingOwnLibraries::LoadingOwnLibraries() : last_before_(last_library()) {}

LoadingOwnLibraries::~LoadingOwnLibraries() {
    if (const link_map* last = last_library(); last != last_before_ && dlopen(last->l_name, RTLD_LAZY | RTLD_NOLOAD)) {
        last_own_library = last;
        ++own_loads;
    }
}

} // namespace tutti::os
