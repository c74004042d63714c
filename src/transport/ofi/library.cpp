#include "transport/ofi/library.hpp"

#include "base/error.hpp"
#include "transport/ofi/demands.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <optional>

namespace tutti::transport::ofi {
namespace {

std::optional<Library> load() {
    void* handle = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
    Library library{};
    const auto find = [handle]<typename Function>(Function& function, const char* name) {
        return (function = reinterpret_cast<Function>(dlsym(handle, name))) != nullptr;
    };
    if (handle && find(library.version, "fi_version") && find(library.get_info, "fi_getinfo") &&
        find(library.duplicate_info, "fi_dupinfo") && find(library.free_info, "fi_freeinfo") &&
        find(library.open_fabric, "fi_fabric") && find(library.describe_error, "fi_strerror"))
        return library;
    return {};
}

} // namespace

const Library* Library::get() {
    static const std::optional<Library> library = load();
    return library ? &*library : nullptr;
}

void check(long result, std::string_view action) {
    if (result < 0)
        fail(ErrorClass::other, "libfabric cannot {}: {}", action,
             Library::get()->describe_error(static_cast<int>(-result)));
}

Quarantine::Quarantine(int processes) {
    for (int signal = 1; signal < NSIG; ++signal)
        sigaction(signal, nullptr, &actions_[signal]);
    for (const auto& [variable, value] : preferred_variables(processes))
        if (!std::getenv(variable) && setenv(variable, value.c_str(), 0) == 0)
            variables_set_.push_back(variable);
}

Quarantine::~Quarantine() {
    for (const char* variable : variables_set_)
        unsetenv(variable);
    for (int signal = 1; signal < NSIG; ++signal)
        if (struct sigaction now{};
            sigaction(signal, nullptr, &now) == 0 && now.sa_handler != actions_[signal].sa_handler)
            sigaction(signal, &actions_[signal], nullptr);
}

} // namespace tutti::transport::ofi
