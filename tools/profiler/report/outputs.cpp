#include "profiler/report/outputs.hpp"

#include "base/error.hpp"
#include "os/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace tutti::profiler {
namespace {

[[noreturn]] void fail_to_write(const std::string& path) {
    fail_with_errno(ErrorClass::io, fmt::format("cannot write {}", path));
}

void check_file(const std::string& path) {
    struct stat facts {};
    if (::stat(path.c_str(), &facts) != 0) {
        if (!os::Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
            fail_to_write(path);
        ::unlink(path.c_str());
    } else if (S_ISDIR(facts.st_mode)) {
        fail(ErrorClass::io, "cannot write {}: it is a folder", path);
    } else if (::access(path.c_str(), W_OK) != 0) {
        fail_to_write(path);
    }
}

} // namespace

void check_outputs(const Options& options) {
    if (options.page == options.json || options.page == options.trace_folder ||
        (!options.json.empty() && options.json == options.trace_folder))
        fail(ErrorClass::arg, "the page, the JSON and the trace each need a name of their own");
    check_file(options.page);
    if (!options.json.empty())
        check_file(options.json);
    if (!options.trace_folder.empty() && ::access((options.trace_folder + "/traces").c_str(), F_OK) == 0)
        fail(ErrorClass::io, "{} already holds a trace; remove it, or name another with --otf2=FOLDER",
             options.trace_folder);
}

void write_file(const std::string& path, std::string_view text) {
    os::Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file || !os::write_all(file, text) || ::close(file.release()) != 0)
        fail_to_write(path);
}

} // namespace tutti::profiler
