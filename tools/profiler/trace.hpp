#pragma once

#include "profiler/analysis/sites.hpp"
#include "profiler/analysis/time.hpp"

#include <memory>
#include <span>

namespace tutti::profiler {

/// Writes every call to an OTF2 archive, FOLDER/traces.otf2, as it comes. Any thread may add to it.
class Trace {
public:
    /// Throws if the archive cannot be made.
    explicit Trace(const std::string& folder);
    ~Trace();

    void add_site(SiteId id, const profile::CallSite& site);
    void add_context(std::uint64_t context, const profile::Membership& membership);
    void add_call(int rank, int thread, SiteId site, Nanoseconds begin, Nanoseconds end,
                  std::span<const profile::Event> acts);
    /// Writes the definitions. Throws if anything has failed to be written.
    void finish(int ranks);
    /// Removes an archive to which nothing has been added.
    void discard() const;

private:
    struct Archive;

    std::mutex mutex_;
    std::unique_ptr<Archive> archive_;
};

} // namespace tutti::profiler
