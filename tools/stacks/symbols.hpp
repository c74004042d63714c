#pragma once

#include "os/descriptor.hpp"
#include "runtime/hang/wait_state.hpp"
#include "runtime/stacks/stack.hpp"

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>

namespace tutti::stacks {

using runtime::Frame;
using runtime::Site;

using Session = std::unique_ptr<Dwfl, decltype(&dwfl_end)>;

/// What symbol tables and debugging information say of addresses. Each file is read once, for all processes.
class Symbols {
public:
    /// After the deadline only symbol tables are read.
    explicit Symbols(os::Deadline deadline) : deadline_(deadline) {}

    /// The function at a site and those that were inlined into it, the outermost first. Each has a source line or no
    /// place. The list is never empty. `path` leads to the site's file.
    const std::vector<Frame>& frames_at(const Site& site, const std::string& path);

private:
    struct File {
        Session session{nullptr, dwfl_end};
        Dwfl_Module* module = nullptr;
    };

    Dwfl_Module* open(const Site& site, const std::string& path);

    os::Deadline deadline_;
    std::map<std::string, File> files_;
    std::map<Site, std::vector<Frame>> frames_;
};

} // namespace tutti::stacks
