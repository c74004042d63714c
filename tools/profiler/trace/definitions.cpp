#include "profiler/trace/definitions.hpp"

#include "os/system.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

using profile::ContextKind;
using profile::MemberRun;

/// A location has the rank in its lowest bits, then the job's number, and then the thread.
constexpr int job_shift = 20;
constexpr int thread_shift = 44;
static_assert(runtime::most_ranks <= 1 << job_shift);

/// In the order of Category.
constexpr std::array<OTF2_RegionRole, category_count> roles{OTF2_REGION_ROLE_POINT2POINT, OTF2_REGION_ROLE_COLL_OTHER,
                                                            OTF2_REGION_ROLE_RMA, OTF2_REGION_ROLE_FILE_IO,
                                                            OTF2_REGION_ROLE_FUNCTION};

std::optional<OTF2_RmaAtomicType> atomic_type_of(std::string_view call) {
    const auto has = [&](std::string_view part) { return call.find(part) != std::string_view::npos; };
    if (has("ompare_and_swap") || has("compare_swap") || has("_cswap"))
        return OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
    if (has("_swap"))
        return OTF2_RMA_ATOMIC_TYPE_SWAP;
    if (has("et_accumulate") || has("Fetch_and_op") || has("_fetch") || has("_fadd") || has("_finc"))
        return OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
    if (has("ccumulate") || has("_atomic_"))
        return OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
    return {};
}

/// The program may have written anything there.
std::vector<ProcessName> names_in(const std::vector<MemberRun>& runs) {
    std::vector<ProcessName> names;
    for (const auto& [first, count] : runs)
        for (int rank = first.rank; rank >= 0 && rank < runtime::most_ranks && rank - first.rank < count; ++rank)
            names.push_back({first.job, rank});
    return names;
}

class DefinitionWriter {
public:
    DefinitionWriter(OTF2_GlobalDefWriter* writer, const TraceDefinitions& all)
        : writer_(writer), all_(all), processes_(all.first_locations()) {}

    void write_locations(const std::map<OTF2_LocationRef, std::uint64_t>& event_counts) {
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer_, 0, name(os::host_name()), name("machine"),
                                                 OTF2_UNDEFINED_SYSTEM_TREE_NODE);
        for (OTF2_LocationGroupRef group = 0; group < processes_.size(); ++group)
            OTF2_GlobalDefWriter_WriteLocationGroup(writer_, group, name(fmt::format("rank {}", group)),
                                                    OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
        for (const auto& [location, count] : event_counts)
            OTF2_GlobalDefWriter_WriteLocation(
                writer_, location, name(fmt::format("thread {}", location >> thread_shift)),
                OTF2_LOCATION_TYPE_CPU_THREAD, count, index_of(location % (1ULL << thread_shift)));
        write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, processes_);
    }

    void write(const TraceRegion& region) {
        const OTF2_StringRef nothing = name("");
        const OTF2_StringRef text = name(region.call);
        OTF2_GlobalDefWriter_WriteRegion(writer_, region.number, text, text, nothing,
                                         roles[static_cast<int>(region.category)],
                                         region.call.starts_with("shmem") ? OTF2_PARADIGM_SHMEM : OTF2_PARADIGM_MPI,
                                         OTF2_REGION_FLAG_NONE, nothing, 0, 0);
    }

    void write(const TraceContext& context) {
        const auto& [kind, text, local, remote] = context.membership;
        const OTF2_GroupRef first =
            kind == ContextKind::self ? write_group(OTF2_GROUP_TYPE_COMM_SELF, {}) : write_group(local);
        if (kind == ContextKind::inter) {
            const OTF2_GroupRef other = write_group(remote);
            OTF2_GlobalDefWriter_WriteInterComm(writer_, context.number, name(text), first, other, OTF2_UNDEFINED_COMM,
                                                OTF2_COMM_FLAG_NONE);
        } else {
            OTF2_GlobalDefWriter_WriteComm(writer_, context.number, name(text), first, OTF2_UNDEFINED_COMM,
                                           OTF2_COMM_FLAG_NONE);
        }
        if (kind == ContextKind::window)
            OTF2_GlobalDefWriter_WriteRmaWin(writer_, context.window, name(text), context.number,
                                             OTF2_RMA_WIN_FLAG_NONE);
    }

private:
    std::uint32_t index_of(OTF2_LocationRef first_location) const {
        return static_cast<std::uint32_t>(std::ranges::lower_bound(processes_, first_location) - processes_.begin());
    }

    OTF2_GroupRef write_group(const std::vector<MemberRun>& runs) {
        std::vector<std::uint64_t> members;
        for (const ProcessName member : names_in(runs))
            members.push_back(index_of(all_.location_of(member, 0)));
        return write_group(OTF2_GROUP_TYPE_COMM_GROUP, members);
    }

    OTF2_GroupRef write_group(OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
        OTF2_GlobalDefWriter_WriteGroup(writer_, groups_, name(""), type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                        members.size(), members.data());
        return groups_++;
    }

    OTF2_StringRef name(const std::string& text) {
        const auto [entry, is_new] = strings_.try_emplace(text, static_cast<OTF2_StringRef>(strings_.size()));
        if (is_new)
            OTF2_GlobalDefWriter_WriteString(writer_, entry->second, text.c_str());
        return entry->second;
    }

    OTF2_GlobalDefWriter* writer_;
    const TraceDefinitions& all_;
    std::vector<OTF2_LocationRef> processes_;
    std::unordered_map<std::string, OTF2_StringRef> strings_;
    OTF2_GroupRef groups_ = 0;
};

} // namespace

std::uint32_t TraceContext::place_of(ProcessName peer) const {
    if (peer.rank == profile::root_is_self)
        return OTF2_COLLECTIVE_ROOT_SELF;
    if (peer.rank == profile::root_is_in_own_group)
        return OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    if (peer.rank >= 0 && membership.kind == ContextKind::self)
        return 0;
    const auto found = places.find(peer.bits());
    return found != places.end() ? found->second : OTF2_COLLECTIVE_ROOT_NONE;
}

void TraceDefinitions::add(const TraceBatch& batch) {
    add_job(batch.process.job, !batch.is_spawned);
    int& size = job_sizes_[batch.process.job];
    size = std::max(size, batch.job_size);
    for (const auto& [id, site] : batch.sites) {
        auto region = std::ranges::find(regions_, site.call, &TraceRegion::call);
        if (region == regions_.end())
            region = regions_.insert(regions_.end(), {static_cast<OTF2_RegionRef>(regions_.size()), site.category,
                                                      site.call, atomic_type_of(site.call)});
        regions_by_site_[id] = &*region;
    }
    for (const auto& [id, membership] : batch.contexts)
        add_context(id, membership);
}

/// A job may be a member of a communicator before any of its own events have come, and so before it has a location.
void TraceDefinitions::add_job(JobId job, bool is_first) {
    const auto entry = job_numbers_.try_emplace(job, job_numbers_.size() + 1).first;
    if (is_first && std::ranges::none_of(job_numbers_, [](const auto& other) { return other.second == 0; }))
        entry->second = 0;
}

void TraceDefinitions::add_context(std::uint64_t id, const profile::Membership& membership) {
    TraceContext*& context = contexts_by_id_[id];
    if (membership.kind == ContextKind::self) {
        context = &contexts_.front();
        return;
    }
    if (!context) {
        const OTF2_RmaWinRef window = membership.kind == ContextKind::window ? windows_++ : OTF2_UNDEFINED_RMA_WIN;
        context =
            &contexts_.emplace_back(TraceContext{static_cast<OTF2_CommRef>(contexts_.size()), window, membership});
        for (const std::vector<MemberRun>* group : {&membership.local, &membership.remote}) {
            for (std::uint32_t place = 0; const ProcessName member : names_in(*group)) {
                context->places[member.bits()] = place++;
                add_job(member.job, false);
                job_sizes_[member.job] = std::max(job_sizes_[member.job], member.rank + 1);
            }
        }
    }
    if (!membership.name.empty())
        context->membership.name = membership.name;
}

OTF2_LocationRef TraceDefinitions::location_of(ProcessName process, int thread) const {
    return static_cast<OTF2_LocationRef>(thread) << thread_shift | job_numbers_.at(process.job) << job_shift |
           static_cast<OTF2_LocationRef>(process.rank);
}

std::vector<OTF2_LocationRef> TraceDefinitions::first_locations() const {
    std::vector<OTF2_LocationRef> locations(job_sizes_.empty() ? 1 : 0);
    for (const auto& [job, size] : job_sizes_)
        for (int rank = 0; rank < size; ++rank)
            locations.push_back(location_of({job, rank}, 0));
    std::ranges::sort(locations);
    return locations;
}

const TraceRegion* TraceDefinitions::region_of(SiteId site) const {
    const auto found = regions_by_site_.find(site);
    return found != regions_by_site_.end() ? found->second : nullptr;
}

const TraceContext* TraceDefinitions::context_of(std::uint64_t id) const {
    const auto found = contexts_by_id_.find(id);
    return found != contexts_by_id_.end() ? found->second : nullptr;
}

void TraceDefinitions::write(OTF2_GlobalDefWriter* writer,
                             const std::map<OTF2_LocationRef, std::uint64_t>& event_counts) const {
    DefinitionWriter definitions(writer, *this);
    definitions.write_locations(event_counts);
    for (const TraceRegion& region : regions_)
        definitions.write(region);
    for (const TraceContext& context : contexts_)
        definitions.write(context);
}

} // namespace tutti::profiler
