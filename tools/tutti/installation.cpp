#include "tutti/installation.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

namespace tutti::command {

std::string real_path(const std::string& path) {
    std::array<char, PATH_MAX> resolved{};
    return ::realpath(path.c_str(), resolved.data()) ? resolved.data() : "";
}

std::string library_of(const Abi& abi) {
    return real_path(fmt::format("{}/{}", os::install_prefix(), abi.library));
}

std::string find_on_path(std::string_view name) {
    const char* folders = std::getenv("PATH");
    for (const std::string_view folder : split(folders ? folders : "", ":"))
        if (std::string path = fmt::format("{}/{}", folder, name); ::access(path.c_str(), X_OK) == 0)
            return path;
    return {};
}

bool has_libfabric() {
    return ::dlopen("libfabric.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

bool has_pmix() {
    return ::dlopen("libpmix.so.2", RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

} // namespace tutti::command
