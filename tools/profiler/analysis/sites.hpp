#pragma once

#include "profile/trace_buffer.hpp"

#include <map>
#include <mutex>

namespace tutti::profiler {

using profile::Category;
using profile::category_count;
using SiteId = std::size_t;

/// A call in the program's source, by the names that its reader knows.
struct Line {
    std::string call;
    Category category{};
    /// As in "solver.c:58".
    std::string place;

    auto operator<=>(const Line&) const = default;
};

/// Numbers the call sites of all ranks. Any thread may use it.
class Sites {
public:
    SiteId number(const profile::CallSite& site);
    /// Each site's line, by its id. Several sites may have the same. One thread at a time may ask.
    std::vector<Line> lines();

private:
    std::mutex mutex_;
    std::map<profile::CallSite, SiteId> ids_;
    std::map<runtime::Site, std::string> places_;
};

} // namespace tutti::profiler
