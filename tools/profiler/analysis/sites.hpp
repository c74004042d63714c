#pragma once

#include "profile/trace_buffer.hpp"
#include "runtime/stacks/unwinder.hpp"

#include <map>
#include <mutex>

namespace tutti::profiler {

using profile::Category;
using profile::category_count;
using runtime::Frame;

/// A hash, and so the same on every node.
using SiteId = std::uint64_t;
using PathId = std::uint64_t;

/// The outermost frame is first.
using Path = std::vector<Frame>;

/// A call in the program's source, by the names that its reader knows.
struct Line {
    std::string call;
    Category category{};
    /// As in "solver.c:58".
    std::string place;

    auto operator<=>(const Line&) const = default;
    static auto wire(auto& self) { return std::tie(self.call, self.category, self.place); }
};

struct Names {
    /// Several sites may have the same.
    std::map<SiteId, Line> lines;
    std::map<PathId, Path> paths;
};

/// The call sites and call paths of a node's ranks. Any thread may add to it.
class Sites {
public:
    SiteId add(const profile::CallSite& site);
    PathId add(const runtime::CallPath& path);
    /// Of all that have been added. One thread at a time may ask.
    const Names& names();

private:
    std::mutex mutex_;
    std::map<SiteId, profile::CallSite> unnamed_sites_;
    std::map<PathId, runtime::CallPath> unnamed_paths_;
    Names names_;
};

} // namespace tutti::profiler
