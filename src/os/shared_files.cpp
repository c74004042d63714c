#include "os/shared_files.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/procfs.hpp"

#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>

namespace tutti::os {
namespace {

constexpr std::string_view family = "tutti-file.";

/// A process id means nothing outside its namespace, and containers may share /dev/shm.
std::string prefix() {
    return fmt::format("{}{}.", family, namespace_id("pid"));
}

std::string own_name() {
    return fmt::format("{}{}", prefix(), getpid());
}

void remove_own_file() {
    shm_unlink(own_name().c_str());
}

} // namespace

std::string claim_shared_file() {
    remove_orphaned_shared_files();
    remove_own_file();
    std::atexit(remove_own_file);
    return own_name();
}

void remove_orphaned_shared_files() {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/dev/shm"), closedir);
    while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
        const std::string_view name = entry->d_name;
        if (!name.starts_with(family) || !name.starts_with(prefix()))
            continue;
        const auto owner = parse_integer<pid_t>(name.substr(name.rfind('.') + 1));
        if (owner && *owner > 0 && kill(*owner, 0) != 0 && errno == ESRCH)
            shm_unlink(entry->d_name);
    }
}

} // namespace tutti::os
