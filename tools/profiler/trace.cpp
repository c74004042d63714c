#include "profiler/trace.hpp"

#include "os/system.hpp"

#include <otf2/otf2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <unordered_map>

namespace tutti::profiler {
namespace {

using profile::Deed;

/// Stands also for the contexts that have no list of members, such as intercommunicators.
constexpr OTF2_CommRef whole_job = 0;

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

struct Region {
    OTF2_RegionRef number;
    Category category;
    std::optional<OTF2_CollectiveOp> operation;
};

struct Communicator {
    OTF2_CommRef number = whole_job;
    std::vector<std::uint64_t> members;
    std::unordered_map<int, std::uint32_t> places;

    std::uint32_t place_of(int rank) const {
        const auto found = places.find(rank);
        return found != places.end() ? found->second : static_cast<std::uint32_t>(rank);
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

    const Communicator& communicator_of(std::uint64_t context) const {
        static const Communicator unlisted;
        const auto found = communicators.find(context);
        return found != communicators.end() ? found->second : unlisted;
    }

    OTF2_StringRef name(const std::string& text) {
        OTF2_GlobalDefWriter_WriteString(definitions, strings, text.c_str());
        return strings++;
    }

    void define_locations(int ranks, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts);
    void define_regions();
    void define_communicators(int ranks);

    std::string folder;
    std::string error;
    OTF2_Archive* handle = nullptr;
    std::map<OTF2_LocationRef, OTF2_EvtWriter*> writers;
    std::map<std::string, Region> regions;
    std::unordered_map<SiteId, const Region*> regions_by_site;
    std::unordered_map<std::uint64_t, Communicator> communicators;
    Nanoseconds end = 0;
    OTF2_GlobalDefWriter* definitions = nullptr;
    OTF2_StringRef strings = 0;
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
    Region region{static_cast<OTF2_RegionRef>(archive_->regions.size()), site.category};
    if (const auto found = collective_operations.find(site.call); found != collective_operations.end())
        region.operation = found->second;
    archive_->regions_by_site[id] = &archive_->regions.try_emplace(site.call, region).first->second;
}

void Trace::add_context(std::uint64_t context, const std::vector<std::int32_t>& members) {
    const std::lock_guard lock(mutex_);
    if (archive_->communicators.contains(context) || std::ranges::count(members, profile::nobody) > 0)
        return;
    Communicator& made = archive_->communicators[context];
    made = {static_cast<OTF2_CommRef>(archive_->communicators.size()), {members.begin(), members.end()}};
    for (std::uint32_t place = 0; place < members.size(); ++place)
        made.places[members[place]] = place;
}

void Trace::add_call(int rank, int thread, SiteId site, Nanoseconds begin, Nanoseconds end,
                     std::span<const profile::Event> acts) {
    const std::lock_guard lock(mutex_);
    if (!archive_->error.empty())
        return;
    OTF2_EvtWriter* writer = archive_->writer_for(location_of(rank, thread));
    const Region& region = *archive_->regions_by_site.at(site);
    archive_->end = std::max(archive_->end, end);
    OTF2_EvtWriter_Enter(writer, nullptr, begin, region.number);
    // A call notes its sends before its receives, so time never runs backwards.
    for (const profile::Event& event : acts) {
        const profile::Act& act = event.act;
        const Communicator& on = archive_->communicator_of(act.context);
        if (event.deed == Deed::sent) {
            OTF2_EvtWriter_MpiSend(writer, nullptr, begin, on.place_of(act.peer), on.number, act.tag, act.bytes);
        } else if (event.deed == Deed::received) {
            OTF2_EvtWriter_MpiRecv(writer, nullptr, end, on.place_of(act.peer), on.number, act.tag, act.bytes);
        } else if (region.operation && on.number != whole_job) {
            OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, begin);
            OTF2_EvtWriter_MpiCollectiveEnd(writer, nullptr, end, *region.operation, on.number, on.place_of(act.peer),
                                            act.bytes, act.bytes);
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
    Communicator job{whole_job, std::vector<std::uint64_t>(static_cast<std::size_t>(ranks))};
    std::iota(job.members.begin(), job.members.end(), 0);
    std::vector<const Communicator*> in_order(communicators.size() + 1, &job);
    for (const auto& [context, communicator] : communicators)
        in_order[communicator.number] = &communicator;
    OTF2_GlobalDefWriter_WriteGroup(definitions, 0, name("ranks"), OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, ranks, job.members.data());
    for (const Communicator* each : in_order) {
        const OTF2_StringRef text =
            name(each == &job ? "MPI_COMM_WORLD" : fmt::format("communicator {}", each->number));
        OTF2_GlobalDefWriter_WriteGroup(definitions, each->number + 1, text, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, each->members.size(),
                                        each->members.data());
        OTF2_GlobalDefWriter_WriteComm(definitions, each->number, text, each->number + 1, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
}

} // namespace tutti::profiler
