#include "profiler/trace.hpp"

#include "os/system.hpp"

#include <otf2/otf2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <unordered_map>

namespace tutti::profiler {
namespace {

using profile::ContextKind;
using profile::Deed;

constexpr OTF2_CommRef world_number = 0;
constexpr OTF2_CommRef self_number = 1;

/// OTF2 has no neighbourhood collectives. Each is an all-to-all whose blocks for the other members are empty.
const std::map<std::string_view, OTF2_CollectiveOp> collective_operations{
    {"MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER},
    {"MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST},
    {"MPI_Gather", OTF2_COLLECTIVE_OP_GATHER},
    {"MPI_Gatherv", OTF2_COLLECTIVE_OP_GATHERV},
    {"MPI_Scatter", OTF2_COLLECTIVE_OP_SCATTER},
    {"MPI_Scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
    {"MPI_Allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
    {"MPI_Allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
    {"MPI_Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
    {"MPI_Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
    {"MPI_Alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
    {"MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
    {"MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE},
    {"MPI_Reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
    {"MPI_Reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
    {"MPI_Scan", OTF2_COLLECTIVE_OP_SCAN},
    {"MPI_Exscan", OTF2_COLLECTIVE_OP_EXSCAN},
    {"MPI_Neighbor_allgather", OTF2_COLLECTIVE_OP_ALLTOALLV},
    {"MPI_Neighbor_allgatherv", OTF2_COLLECTIVE_OP_ALLTOALLV},
    {"MPI_Neighbor_alltoall", OTF2_COLLECTIVE_OP_ALLTOALLV},
    {"MPI_Neighbor_alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
    {"MPI_Neighbor_alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
};

/// In the order of Category.
constexpr std::array<OTF2_RegionRole, category_count> roles{OTF2_REGION_ROLE_POINT2POINT, OTF2_REGION_ROLE_COLL_OTHER,
                                                            OTF2_REGION_ROLE_RMA, OTF2_REGION_ROLE_FILE_IO,
                                                            OTF2_REGION_ROLE_FUNCTION};

/// A writer has one chunk of memory. Refusing it a second makes it write the first out.
constexpr OTF2_MemoryCallbacks one_chunk_each{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t bytes) {
        return *chunk ? nullptr : *chunk = std::malloc(bytes);
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) { std::free(std::exchange(*chunk, nullptr)); }};

constexpr OTF2_FlushCallbacks always_flush{
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};

/// The library reports every failure here, and would otherwise print it.
OTF2_ErrorCode keep_first_error(void* kept, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*,
                                va_list) {
    if (auto& error = *static_cast<std::string*>(kept); error.empty() && code > OTF2_SUCCESS)
        error = OTF2_Error_GetDescription(code);
    return code;
}

OTF2_LocationRef location_of(int rank, int thread) {
    return static_cast<OTF2_LocationRef>(thread) << 32 | static_cast<OTF2_LocationRef>(rank);
}

} // namespace

struct TraceRegion {
    OTF2_RegionRef number;
    Category category;
    std::optional<OTF2_CollectiveOp> operation;
};

/// Its members in this job.
struct Communicator {
    OTF2_CommRef number;
    std::string name;
    /// One, or an intercommunicator's two.
    std::vector<std::vector<std::uint64_t>> groups;
    /// Each member's rank in its own group. Empty for MPI_COMM_WORLD and MPI_COMM_SELF.
    std::unordered_map<int, std::uint32_t> places;

    void add_group(const std::vector<std::int32_t>& members) {
        std::vector<std::uint64_t>& group = groups.emplace_back();
        for (const std::int32_t rank : members) {
            if (rank >= 0) {
                places[rank] = static_cast<std::uint32_t>(group.size());
                group.push_back(static_cast<std::uint64_t>(rank));
            }
        }
    }

    std::uint32_t place_of(int rank) const {
        if (rank == profile::root_is_self)
            return OTF2_COLLECTIVE_ROOT_SELF;
        if (rank == profile::root_is_in_own_group)
            return OTF2_COLLECTIVE_ROOT_THIS_GROUP;
        if (rank >= 0 && number <= self_number)
            return number == world_number ? static_cast<std::uint32_t>(rank) : 0;
        const auto found = places.find(rank);
        return found != places.end() ? found->second : OTF2_COLLECTIVE_ROOT_NONE;
    }
};

struct Trace::Archive {
    void check() const {
        if (!error.empty() || !handle)
            fail(ErrorClass::io, "cannot write the trace in {}: {}", folder, error);
    }

    OTF2_EvtWriter* writer_for(OTF2_LocationRef location) {
        OTF2_EvtWriter*& writer = writers[location];
        return writer ? writer : writer = OTF2_Archive_GetEvtWriter(handle, location);
    }

    OTF2_GroupRef define_group(OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
        OTF2_GlobalDefWriter_WriteGroup(definitions, groups, name(""), type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                        members.size(), members.data());
        return groups++;
    }

    OTF2_StringRef name(const std::string& text) {
        const auto [entry, is_new] = strings.try_emplace(text, static_cast<OTF2_StringRef>(strings.size()));
        if (is_new)
            OTF2_GlobalDefWriter_WriteString(definitions, entry->second, text.c_str());
        return entry->second;
    }

    void define_locations(int ranks, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts);
    void define_regions();
    void define_communicators(int ranks);

    std::string folder;
    std::string error;
    OTF2_Archive* handle = nullptr;
    std::map<OTF2_LocationRef, OTF2_EvtWriter*> writers;
    std::map<std::string, TraceRegion> regions;
    std::unordered_map<SiteId, const TraceRegion*> regions_by_site;
    /// In the order of their numbers.
    std::deque<Communicator> communicators{{world_number, "MPI_COMM_WORLD"}, {self_number, "MPI_COMM_SELF"}};
    std::unordered_map<std::uint64_t, Communicator*> communicators_by_context;
    Nanoseconds end = 0;
    OTF2_GlobalDefWriter* definitions = nullptr;
    std::unordered_map<std::string, OTF2_StringRef> strings;
    OTF2_GroupRef groups = 0;
};

Trace::Trace(const std::string& folder) : archive_(new Archive{folder}) {
    OTF2_Error_RegisterCallback(keep_first_error, &archive_->error);
    OTF2_Archive* handle = archive_->handle =
        OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    // To close an archive writes files, so one that fails or is discarded lasts as long as the process.
    [[maybe_unused]] static OTF2_Archive* const volatile kept = handle;
    archive_->check();
    OTF2_Archive_SetFlushCallbacks(handle, &always_flush, nullptr);
    OTF2_Archive_SetMemoryCallbacks(handle, &one_chunk_each, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(handle);
    OTF2_Archive_SetCreator(handle, "Tutti " TUTTI_VERSION);
    OTF2_Archive_OpenEvtFiles(handle);
    archive_->check();
}

Trace::~Trace() {
    OTF2_Error_RegisterCallback(nullptr, nullptr);
}

void Trace::add_site(SiteId id, const profile::CallSite& site) {
    const std::lock_guard lock(mutex_);
    TraceRegion region{static_cast<OTF2_RegionRef>(archive_->regions.size()), site.category};
    if (const auto found = collective_operations.find(site.call); found != collective_operations.end())
        region.operation = found->second;
    archive_->regions_by_site[id] = &archive_->regions.try_emplace(site.call, region).first->second;
}

void Trace::add_context(std::uint64_t context, const profile::Membership& membership) {
    const std::lock_guard lock(mutex_);
    auto& all = archive_->communicators;
    auto& by_context = archive_->communicators_by_context;
    if (membership.kind == ContextKind::world || membership.kind == ContextKind::self) {
        by_context[context] = &all[membership.kind == ContextKind::world ? world_number : self_number];
        return;
    }
    if (!by_context.contains(context)) {
        Communicator made{static_cast<OTF2_CommRef>(all.size())};
        made.add_group(membership.local);
        if (membership.kind == ContextKind::inter)
            made.add_group(membership.remote);
        // An intercommunicator to another job has no second group to show.
        if (made.groups.back().empty())
            return;
        by_context[context] = &all.emplace_back(std::move(made));
    }
    if (!membership.name.empty())
        by_context[context]->name = membership.name;
}

void Trace::add_call(int rank, int thread, SiteId site, Nanoseconds begin, Nanoseconds end,
                     std::span<const profile::Event> acts) {
    const std::lock_guard lock(mutex_);
    if (!archive_->error.empty())
        return;
    OTF2_EvtWriter* writer = archive_->writer_for(location_of(rank, thread));
    const TraceRegion& region = *archive_->regions_by_site.at(site);
    archive_->end = std::max(archive_->end, end);
    OTF2_EvtWriter_Enter(writer, nullptr, begin, region.number);
    // A call notes its sends before its receives, so time never runs backwards.
    std::int64_t contributed = 0;
    for (const profile::Event& event : acts) {
        const profile::Act& act = event.act;
        const auto found = archive_->communicators_by_context.find(act.context);
        if (found == archive_->communicators_by_context.end())
            continue;
        const Communicator& on = *found->second;
        if (event.deed == Deed::sent) {
            OTF2_EvtWriter_MpiSend(writer, nullptr, begin, on.place_of(act.peer), on.number, act.tag, act.bytes);
        } else if (event.deed == Deed::received) {
            OTF2_EvtWriter_MpiRecv(writer, nullptr, end, on.place_of(act.peer), on.number, act.tag, act.bytes);
        } else if (event.deed == Deed::contributed) {
            contributed = act.bytes;
        } else if (event.deed == Deed::collected && region.operation) {
            OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, begin);
            OTF2_EvtWriter_MpiCollectiveEnd(writer, nullptr, end, *region.operation, on.number, on.place_of(act.peer),
                                            contributed, act.bytes);
        }
    }
    OTF2_EvtWriter_Leave(writer, nullptr, end, region.number);
}

void Trace::finish(int ranks) {
    const std::lock_guard lock(mutex_);
    OTF2_Archive* handle = archive_->handle;
    // Readers want a location for each rank, and at least one.
    ranks = std::max(ranks, 1);
    for (int rank = 0; rank < ranks; ++rank)
        archive_->writer_for(location_of(rank, 0));
    std::map<OTF2_LocationRef, std::uint64_t> event_counts;
    for (const auto& [location, writer] : archive_->writers) {
        OTF2_EvtWriter_GetNumberOfEvents(writer, &event_counts[location]);
        OTF2_Archive_CloseEvtWriter(handle, writer);
    }
    OTF2_Archive_CloseEvtFiles(handle);
    OTF2_Archive_OpenDefFiles(handle);
    for (const auto& [location, count] : event_counts)
        OTF2_Archive_CloseDefWriter(handle, OTF2_Archive_GetDefWriter(handle, location));
    OTF2_Archive_CloseDefFiles(handle);

    archive_->definitions = OTF2_Archive_GetGlobalDefWriter(handle);
    archive_->check();
    OTF2_GlobalDefWriter_WriteClockProperties(archive_->definitions, second, 0, archive_->end + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    archive_->define_locations(ranks, event_counts);
    archive_->define_regions();
    archive_->define_communicators(ranks);
    OTF2_Archive_Close(handle);
    archive_->check();
}

void Trace::discard() const {
    ::rmdir((archive_->folder + "/traces").c_str());
    ::rmdir(archive_->folder.c_str());
}

void Trace::Archive::define_locations(int ranks, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts) {
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions, 0, name(os::host_name()), name("machine"),
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (int rank = 0; rank < ranks; ++rank)
        OTF2_GlobalDefWriter_WriteLocationGroup(definitions, rank, name(fmt::format("rank {}", rank)),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, OTF2_UNDEFINED_LOCATION_GROUP);
    for (const auto& [location, count] : event_counts)
        OTF2_GlobalDefWriter_WriteLocation(definitions, location, name(fmt::format("thread {}", location >> 32)),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, count,
                                           static_cast<OTF2_LocationGroupRef>(location));
}

void Trace::Archive::define_regions() {
    const OTF2_StringRef nothing = name("");
    std::vector<const decltype(regions)::value_type*> in_order(regions.size());
    for (const auto& entry : regions)
        in_order[entry.second.number] = &entry;
    for (const auto* entry : in_order) {
        const auto& [call, region] = *entry;
        const OTF2_StringRef text = name(call);
        OTF2_GlobalDefWriter_WriteRegion(
            definitions, region.number, text, text, nothing, roles[static_cast<int>(region.category)],
            call.starts_with("MPI") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_SHMEM, OTF2_REGION_FLAG_NONE, nothing, 0, 0);
    }
}

void Trace::Archive::define_communicators(int ranks) {
    std::vector<std::uint64_t>& job = communicators[world_number].groups.emplace_back(static_cast<std::size_t>(ranks));
    std::iota(job.begin(), job.end(), 0);
    define_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, job);
    for (const Communicator& each : communicators) {
        const OTF2_GroupRef first = each.number == self_number
                                        ? define_group(OTF2_GROUP_TYPE_COMM_SELF, {})
                                        : define_group(OTF2_GROUP_TYPE_COMM_GROUP, each.groups[0]);
        if (each.groups.size() == 2) {
            const OTF2_GroupRef second = define_group(OTF2_GROUP_TYPE_COMM_GROUP, each.groups[1]);
            OTF2_GlobalDefWriter_WriteInterComm(definitions, each.number, name(each.name), first, second,
                                                OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        } else {
            OTF2_GlobalDefWriter_WriteComm(definitions, each.number, name(each.name), first, OTF2_UNDEFINED_COMM,
                                           OTF2_COMM_FLAG_NONE);
        }
    }
}

} // namespace tutti::profiler
