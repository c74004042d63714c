#include "os/system.hpp"

#include "base/error.hpp"
#include "os/cpu/cgroup.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace tutti::os {
namespace {

utsname kernel_names() {
    utsname names{};
    ::uname(&names);
    return names;
}

std::string own_path() {
    Dl_info symbol{};
    link_map* object = nullptr;
    ::dladdr1(reinterpret_cast<void*>(&own_path), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    const bool is_library = object && *object->l_name;
    std::array<char, PATH_MAX> path{};
    if (is_library ? !::realpath(object->l_name, path.data())
                   : ::readlink("/proc/self/exe", path.data(), path.size() - 1) < 0)
        fail_with_errno(ErrorClass::other, "cannot tell where Tutti is installed");
    return path.data();
}

} // namespace

std::string host_name() {
    return kernel_names().nodename;
}

std::string machine_name() {
    return kernel_names().machine;
}

std::int64_t memory_share(int processes) {
    const Count installed = Count{::sysconf(_SC_PHYS_PAGES)} * ::getpagesize();
    auto share = static_cast<rlim_t>(std::min(installed, Cgroups::of_this_process().memory_limit()) / processes);
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
        if (rlimit limit{}; ::getrlimit(resource, &limit) == 0)
            share = std::min(share, limit.rlim_cur);
    return static_cast<std::int64_t>(share);
}

std::uint64_t random_bits() {
    std::uint64_t bits = 0;
    while (::getrandom(&bits, sizeof bits, 0) != sizeof bits)
        if (errno != EINTR)
            fail_with_errno(ErrorClass::other, "cannot draw a random number");
    return bits;
}

std::string current_directory() {
    std::array<char, PATH_MAX> path{};
    return ::getcwd(path.data(), path.size()) ? path.data() : ".";
}

std::vector<std::string> current_environment() {
    std::vector<std::string> variables;
    for (char** variable = environ; variable && *variable; ++variable)
        variables.emplace_back(*variable);
    return variables;
}

bool is_under_valgrind() {
    const char* preloaded = std::getenv("LD_PRELOAD");
    return preloaded && std::string_view(preloaded).find("vgpreload_") != std::string_view::npos;
}

std::string install_prefix() {
    const std::string path = own_path();
    for (std::string folder = path; !folder.empty();) {
        folder.resize(folder.rfind('/'));
        if (::access((folder + audit_library).c_str(), F_OK) == 0)
            return folder;
    }
    fail(ErrorClass::other, "Tutti's installation is incomplete: no folder above {} holds {}", path, &audit_library[1]);
}

} // namespace tutti::os
