#pragma once

#include "profiler/trace/batch.hpp"

#include <otf2/otf2.h>

#include <deque>
#include <optional>
#include <unordered_map>

namespace tutti::profiler {

struct TraceRegion {
    OTF2_RegionRef number = 0;
    Category category{};
    std::string call;
    /// Set if it makes one-sided updates.
    std::optional<OTF2_RmaAtomicType> atomic;
};

/// A communicator, or a window and the communicator of its group.
struct TraceContext {
    /// The peer's rank in its own group, or one of OTF2's special roots.
    std::uint32_t place_of(ProcessName peer) const;

    OTF2_CommRef number = 0;
    OTF2_RmaWinRef window = OTF2_UNDEFINED_RMA_WIN;
    profile::Membership membership;
    std::unordered_map<std::uint64_t, std::uint32_t> places;
};

/// What a trace's records refer to. It is gathered as they come, and written last.
class TraceDefinitions {
public:
    void add(const TraceBatch& batch);
    /// The first job's rank R has the location R for its first thread.
    OTF2_LocationRef location_of(ProcessName process, int thread) const;
    /// The first thread's of every process that is known, in order. There is at least one.
    std::vector<OTF2_LocationRef> first_locations() const;
    /// Null if it has not been defined.
    const TraceRegion* region_of(SiteId site) const;
    const TraceContext* context_of(std::uint64_t id) const;

    void write(OTF2_GlobalDefWriter* writer, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts) const;

private:
    void add_context(std::uint64_t id, const profile::Membership& membership);
    void add_job(JobId job, bool is_first);

    std::map<JobId, std::uint64_t> job_numbers_;
    std::map<JobId, int> job_sizes_;
    std::deque<TraceRegion> regions_;
    std::unordered_map<SiteId, const TraceRegion*> regions_by_site_;
    /// The first stands for every process's MPI_COMM_SELF.
    std::deque<TraceContext> contexts_{{.membership = {profile::ContextKind::self, "MPI_COMM_SELF"}}};
    std::unordered_map<std::uint64_t, TraceContext*> contexts_by_id_;
    OTF2_RmaWinRef windows_ = 0;
};

} // namespace tutti::profiler
