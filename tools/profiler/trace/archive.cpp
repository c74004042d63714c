#include "profiler/trace/archive.hpp"

#include "profiler/trace/records.hpp"

#include <unistd.h>

#include <cstdlib>

namespace tutti::profiler {
namespace {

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

} // namespace

struct Trace::Archive {
    void check() const {
        if (!error.empty() || !handle)
            fail(ErrorClass::io, "cannot write the trace in {}: {}", folder, error);
    }

    RecordWriter& writer_for(OTF2_LocationRef location) {
        const auto known = writers.find(location);
        return known != writers.end()
                   ? known->second
                   : writers.try_emplace(location, OTF2_Archive_GetEvtWriter(handle, location), definitions)
                         .first->second;
    }

    std::string folder;
    std::string error;
    OTF2_Archive* handle = nullptr;
    TraceDefinitions definitions;
    std::map<OTF2_LocationRef, RecordWriter> writers;
    Nanoseconds end = 0;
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

void Trace::add(const TraceBatch& batch) {
    const std::lock_guard lock(mutex_);
    if (!archive_->error.empty())
        return;
    archive_->definitions.add(batch);
    RecordWriter& writer = archive_->writer_for(archive_->definitions.location_of(batch.process, batch.thread));
    for (std::span acts = batch.acts; const TracedCall& call : batch.calls) {
        writer.write(call, acts.first(call.acts));
        acts = acts.subspan(call.acts);
        archive_->end = std::max(archive_->end, call.end);
    }
}

void Trace::finish() {
    const std::lock_guard lock(mutex_);
    OTF2_Archive* handle = archive_->handle;
    // Readers want a location for each process.
    for (const OTF2_LocationRef location : archive_->definitions.first_locations())
        archive_->writer_for(location);
    std::map<OTF2_LocationRef, std::uint64_t> event_counts;
    for (const auto& [location, writer] : archive_->writers) {
        OTF2_EvtWriter_GetNumberOfEvents(writer.handle(), &event_counts[location]);
        OTF2_Archive_CloseEvtWriter(handle, writer.handle());
    }
    OTF2_Archive_CloseEvtFiles(handle);
    OTF2_Archive_OpenDefFiles(handle);
    for (const auto& [location, count] : event_counts)
        OTF2_Archive_CloseDefWriter(handle, OTF2_Archive_GetDefWriter(handle, location));
    OTF2_Archive_CloseDefFiles(handle);

    OTF2_GlobalDefWriter* definitions = OTF2_Archive_GetGlobalDefWriter(handle);
    archive_->check();
    OTF2_GlobalDefWriter_WriteClockProperties(definitions, second, 0, archive_->end + 1, OTF2_UNDEFINED_TIMESTAMP);
    archive_->definitions.write(definitions, event_counts);
    OTF2_Archive_Close(handle);
    archive_->check();
}

void Trace::discard() const {
    ::rmdir((archive_->folder + "/traces").c_str());
    ::rmdir(archive_->folder.c_str());
}

} // namespace tutti::profiler
