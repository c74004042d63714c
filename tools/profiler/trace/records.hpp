#pragma once

#include "profiler/trace/definitions.hpp"

#include <span>

namespace tutti::profiler {

/// Turns one thread's calls into OTF2's records.
class RecordWriter {
public:
    RecordWriter(OTF2_EvtWriter* writer, const TraceDefinitions& definitions)
        : writer_(writer), definitions_(definitions) {}

    void write(const TracedCall& call, std::span<const Act> acts);
    OTF2_EvtWriter* handle() const { return writer_; }

private:
    struct Collective {
        OTF2_CollectiveOp operation{};
        OTF2_CommRef communicator = 0;
        std::uint32_t root = 0;
        Count sent = 0;
        Count received = 0;
    };

    /// Ids are never used again, as the program's handles are.
    struct Request {
        std::uint64_t id = 0;
        Deed deed{};
        Collective collective;
    };

    /// A one-sided operation that is not complete.
    struct Access {
        std::uint64_t id = 0;
        OTF2_RmaWinRef window = 0;
        std::uint32_t target = 0;
    };

    // What a call starts has the time of its beginning, and what it ends that of its end.
    void write_start(const TraceRegion& region, const Act& act, OTF2_TimeStamp time);
    void write_end(const TraceRegion& region, const Act& act, OTF2_TimeStamp time);

    void start_access(const TraceRegion& region, const Act& act, const TraceContext& on, OTF2_TimeStamp time);
    void start_synchronising(const Act& act, const TraceContext& on, OTF2_TimeStamp time);
    void end_synchronising(const Act& act, const TraceContext& on, OTF2_TimeStamp time);
    void end_request(const Act& act, const TraceContext* on, OTF2_TimeStamp time);
    /// An undefined window or target stands for all.
    void complete_accesses(OTF2_RmaWinRef window, std::uint32_t target, OTF2_TimeStamp time);
    std::uint64_t open(const Act& act);

    OTF2_EvtWriter* writer_;
    const TraceDefinitions& definitions_;
    std::uint64_t last_id_ = 0;
    std::unordered_map<std::uint32_t, Request> requests_;
    std::vector<Access> accesses_;
    /// Of the current call.
    Collective collective_;
    std::vector<std::uint64_t> sends_done_at_once_;
};

} // namespace tutti::profiler
