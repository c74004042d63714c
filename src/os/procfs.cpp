#include "os/procfs.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/descriptor.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace tutti::os {
namespace {

std::vector<pid_t> ids_in(const char* path) {
    std::vector<pid_t> ids;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path), ::closedir);
    while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr)
        if (const auto id = parse_integer<pid_t>(entry->d_name))
            ids.push_back(*id);
    return ids;
}

/// In the order in which they follow the program's name.
enum class StatField : std::uint8_t { state, parent, user_time = 11, system_time, caught_signals = 31 };

std::string stat_field(pid_t process, StatField field) {
    // The program's name, in brackets, may hold anything.
    const std::string status = read_file(fmt::format("/proc/{}/stat", process));
    const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
    const auto index = static_cast<std::size_t>(field);
    return std::string(index < fields.size() ? fields[index] : "");
}

std::vector<std::string> words_in(pid_t process, std::string_view file) {
    // The number is not this process's own in a /proc of another pid namespace.
    const std::string folder = process == ::getpid() ? "self" : std::to_string(process);
    const std::string text = read_file(fmt::format("/proc/{}/{}", folder, file));
    std::vector<std::string> words;
    for (std::size_t start = 0; start < text.size(); start += words.back().size() + 1)
        words.emplace_back(text.c_str() + start);
    return words;
}

} // namespace

std::vector<pid_t> list_processes() {
    return ids_in("/proc");
}

pid_t parent_of(pid_t process) {
    return parse_integer<pid_t>(stat_field(process, StatField::parent)).value_or(0);
}

std::vector<std::string> command_line_of(pid_t process) {
    return words_in(process, "cmdline");
}

std::vector<std::string> environment_of(pid_t process) {
    return words_in(process, "environ");
}

std::string program_name_of(pid_t process) {
    const std::string line = read_file(fmt::format("/proc/{}/comm", process));
    return line.substr(0, line.rfind('\n'));
}

bool catches_signal(pid_t process, int signal) {
    const auto caught = parse_integer<std::uint64_t>(stat_field(process, StatField::caught_signals)).value_or(0);
    return (caught >> (signal - 1) & 1) != 0;
}

std::vector<int> open_descriptors() {
    return ids_in("/proc/self/fd");
}

bool reads_own_pipe(pid_t process) {
    struct stat input {};
    ::fstat(STDIN_FILENO, &input);
    const std::string folder = fmt::format("/proc/{}/fd", process);
    return std::ranges::any_of(ids_in(folder.c_str()), [&](int number) {
        // The link has the descriptor's permissions, and leads to a path only if the pipe has a name.
        const std::string path = fmt::format("{}/{}", folder, number);
        struct stat link {};
        struct stat file {};
        char first = 0;
        return ::lstat(path.c_str(), &link) == 0 && (link.st_mode & S_IRWXU) == (S_IRUSR | S_IXUSR) &&
               ::stat(path.c_str(), &file) == 0 && S_ISFIFO(file.st_mode) &&
               (file.st_ino != input.st_ino || file.st_dev != input.st_dev) &&
               (number == STDIN_FILENO || (::readlink(path.c_str(), &first, 1) == 1 && first == '/'));
    });
}

std::string activity_of(pid_t process) {
    return fmt::format("{} {} {}", stat_field(process, StatField::user_time),
                       stat_field(process, StatField::system_time), read_file(fmt::format("/proc/{}/io", process)));
}

bool is_stopped(pid_t process) {
    return equal_ignoring_case(stat_field(process, StatField::state), "T");
}

std::vector<std::string> thread_names() {
    std::vector<std::string> names;
    for (const pid_t thread : ids_in("/proc/self/task")) {
        const std::string line = read_file(fmt::format("/proc/self/task/{}/comm", thread));
        names.push_back(line.substr(0, line.rfind('\n')));
    }
    return names;
}

AddressRange anonymous_mappings_around(AddressRange addresses) {
    const std::string maps = read_file("/proc/self/maps");
    AddressRange found;
    for (const std::string_view line : split(maps, "\n")) {
        const auto bounds = split(line.substr(0, line.find(' ')), "-");
        const AddressRange mapping{parse_integer<std::uintptr_t>(bounds.front(), 16).value_or(0),
                                   parse_integer<std::uintptr_t>(bounds.back(), 16).value_or(0)};
        if (!mapping.overlaps(addresses))
            continue;
        // Addresses, permissions, offset, device and inode.
        const auto fields = split(line, " ");
        if (fields.size() < 5 || !fields[1].starts_with("rw") || !fields[1].ends_with('p') || fields[4] != "0" ||
            (found.size() > 0 && found.end != mapping.start))
            return {};
        found = {found.size() > 0 ? found.start : mapping.start, mapping.end};
    }
    return found.contains(addresses) ? found : AddressRange{};
}

std::string boot_id() {
    return read_file("/proc/sys/kernel/random/boot_id");
}

std::uint64_t namespace_id(std::string_view kind) {
    struct stat status {};
    return ::stat(fmt::format("/proc/self/ns/{}", kind).c_str(), &status) == 0 ? status.st_ino : 0;
}

} // namespace tutti::os
