#pragma once

#include "base/error.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "runtime/profiler.hpp"

#include <unistd.h>

namespace tutti::command {

/// The profiler is a program of its own, since it must be optimised and this one need not be.
[[noreturn]] inline void become_profiler(const std::vector<std::string>& command) {
    const std::string path = os::install_prefix() + runtime::profiler_program;
    ::execv(path.c_str(), os::as_argv(command).data());
    fail_with_errno(ErrorClass::other, "cannot run " + path);
}

} // namespace tutti::command
