#include "profiler/trace/records.hpp"

namespace tutti::profiler {
namespace {

using profile::Synchronisation;

static_assert(static_cast<int>(profile::Collective::allreduce) == OTF2_COLLECTIVE_OP_ALLREDUCE);
static_assert(static_cast<int>(profile::Collective::reduce_scatter_block) == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK);

constexpr std::uint32_t all_targets = OTF2_UNDEFINED_UINT32;
static_assert(all_targets == OTF2_COLLECTIVE_ROOT_NONE);

bool has_word(const TraceRegion& region, std::string_view word) {
    return region.call.find(word) != std::string::npos;
}

/// OpenSHMEM has no epochs. Its blocking calls complete locally, as do all before a quiet or a barrier.
bool completes_symmetric_accesses(const TraceRegion& region) {
    return region.call.starts_with("shmem") &&
           (has_word(region, "quiet") || has_word(region, "barrier") || has_word(region, "finalize"));
}

} // namespace

void RecordWriter::write(const TracedCall& call, std::span<const Act> acts) {
    const TraceRegion* region = definitions_.region_of(call.site);
    if (!region)
        return;
    const auto begin = static_cast<OTF2_TimeStamp>(call.begin);
    const auto end = static_cast<OTF2_TimeStamp>(call.end);
    OTF2_EvtWriter_Enter(writer_, nullptr, begin, region->number);
    for (const Act& act : acts)
        write_start(*region, act, begin);
    for (const Act& act : acts)
        write_end(*region, act, end);
    for (const std::uint64_t id : std::exchange(sends_done_at_once_, {}))
        OTF2_EvtWriter_MpiIsendComplete(writer_, nullptr, end, id);
    if (!accesses_.empty() && completes_symmetric_accesses(*region))
        complete_accesses(OTF2_UNDEFINED_RMA_WIN, all_targets, end);
    OTF2_EvtWriter_Leave(writer_, nullptr, end, region->number);
}

void RecordWriter::write_start(const TraceRegion& region, const Act& act, OTF2_TimeStamp time) {
    if (act.deed == Deed::posted)
        OTF2_EvtWriter_MpiIrecvRequest(writer_, nullptr, time, open(act));
    const TraceContext* on = definitions_.context_of(act.context);
    if (!on)
        return;
    if (act.deed == Deed::sent && (act.request != 0 || region.call.starts_with("MPI_I"))) {
        const std::uint64_t id = act.request != 0 ? open(act) : sends_done_at_once_.emplace_back(++last_id_);
        OTF2_EvtWriter_MpiIsend(writer_, nullptr, time, on->place_of(act.peer), on->number, act.tag, act.bytes, id);
    } else if (act.deed == Deed::sent) {
        OTF2_EvtWriter_MpiSend(writer_, nullptr, time, on->place_of(act.peer), on->number, act.tag, act.bytes);
    } else if (act.deed == Deed::contributed) {
        collective_ = {
            .operation = static_cast<OTF2_CollectiveOp>(act.tag), .communicator = on->number, .sent = act.bytes};
    } else if (act.deed == Deed::collected) {
        collective_.root = on->place_of(act.peer);
        collective_.received = act.bytes;
        if (act.request != 0)
            OTF2_EvtWriter_NonBlockingCollectiveRequest(writer_, nullptr, time, open(act));
        else
            OTF2_EvtWriter_MpiCollectiveBegin(writer_, nullptr, time);
    } else if (act.deed == Deed::put || act.deed == Deed::got) {
        start_access(region, act, *on, time);
    } else if (act.deed == Deed::synchronised) {
        start_synchronising(act, *on, time);
    }
}

void RecordWriter::write_end(const TraceRegion& region, const Act& act, OTF2_TimeStamp time) {
    const TraceContext* on = definitions_.context_of(act.context);
    if (act.deed == Deed::received || act.deed == Deed::completed || act.deed == Deed::cancelled) {
        end_request(act, on, time);
    } else if (on && act.deed == Deed::collected && act.request == 0) {
        const auto& [operation, communicator, root, sent, received] = collective_;
        OTF2_EvtWriter_MpiCollectiveEnd(writer_, nullptr, time, operation, communicator, root, sent, received);
    } else if (on && act.deed == Deed::synchronised) {
        end_synchronising(act, *on, time);
    } else if (on && (act.deed == Deed::put || act.deed == Deed::got) && !accesses_.empty() &&
               !region.call.starts_with("MPI") && !has_word(region, "_nbi")) {
        OTF2_EvtWriter_RmaOpCompleteBlocking(writer_, nullptr, time, on->window, accesses_.back().id);
        accesses_.pop_back();
    }
}

std::uint64_t RecordWriter::open(const Act& act) {
    return (requests_[act.request] = {++last_id_, act.deed, collective_}).id;
}

/// A request that another thread has started, or that was started in a pause, has no record here to end.
void RecordWriter::end_request(const Act& act, const TraceContext* on, OTF2_TimeStamp time) {
    const auto found = requests_.extract(act.request);
    const Request request = found ? found.mapped() : Request{};
    const auto& [operation, communicator, root, sent, received] = request.collective;
    if (act.deed == Deed::received && on && request.deed == Deed::posted)
        OTF2_EvtWriter_MpiIrecv(writer_, nullptr, time, on->place_of(act.peer), on->number, act.tag, act.bytes,
                                request.id);
    else if (act.deed == Deed::received && on)
        OTF2_EvtWriter_MpiRecv(writer_, nullptr, time, on->place_of(act.peer), on->number, act.tag, act.bytes);
    else if (act.deed == Deed::cancelled && found)
        OTF2_EvtWriter_MpiRequestCancelled(writer_, nullptr, time, request.id);
    else if (request.deed == Deed::sent)
        OTF2_EvtWriter_MpiIsendComplete(writer_, nullptr, time, request.id);
    else if (request.deed == Deed::collected)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(writer_, nullptr, time, operation, communicator, root, sent,
                                                     received, request.id);
}

void RecordWriter::start_access(const TraceRegion& region, const Act& act, const TraceContext& on,
                                OTF2_TimeStamp time) {
    const auto [id, window, target] = accesses_.emplace_back(Access{++last_id_, on.window, on.place_of(act.peer)});
    if (region.atomic)
        OTF2_EvtWriter_RmaAtomic(writer_, nullptr, time, window, target, *region.atomic, act.bytes,
                                 region.atomic == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE ? 0 : act.bytes, id);
    else if (act.deed == Deed::put)
        OTF2_EvtWriter_RmaPut(writer_, nullptr, time, window, target, act.bytes, id);
    else
        OTF2_EvtWriter_RmaGet(writer_, nullptr, time, window, target, act.bytes, id);
}

void RecordWriter::start_synchronising(const Act& act, const TraceContext& on, OTF2_TimeStamp time) {
    const auto kind = static_cast<Synchronisation>(act.tag);
    if (kind <= Synchronisation::fence)
        OTF2_EvtWriter_RmaCollectiveBegin(writer_, nullptr, time);
    else if (kind <= Synchronisation::exclusive_lock)
        OTF2_EvtWriter_RmaRequestLock(writer_, nullptr, time, on.window, on.place_of(act.peer), 0,
                                      kind == Synchronisation::shared_lock ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE);
}

void RecordWriter::end_synchronising(const Act& act, const TraceContext& on, OTF2_TimeStamp time) {
    const auto kind = static_cast<Synchronisation>(act.tag);
    const auto end_collective = [&](OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level) {
        OTF2_EvtWriter_RmaCollectiveEnd(writer_, nullptr, time, operation, level, on.window, OTF2_COLLECTIVE_ROOT_NONE,
                                        0, 0);
    };
    if (kind != Synchronisation::shared_lock && kind != Synchronisation::exclusive_lock)
        complete_accesses(on.window, on.place_of(act.peer), time);
    if (kind == Synchronisation::created) {
        OTF2_EvtWriter_RmaWinCreate(writer_, nullptr, time, on.window);
        end_collective(OTF2_COLLECTIVE_OP_CREATE_HANDLE, OTF2_RMA_SYNC_LEVEL_PROCESS);
    } else if (kind == Synchronisation::freed) {
        OTF2_EvtWriter_RmaWinDestroy(writer_, nullptr, time, on.window);
        end_collective(OTF2_COLLECTIVE_OP_DESTROY_HANDLE, OTF2_RMA_SYNC_LEVEL_PROCESS);
    } else if (kind == Synchronisation::fence) {
        end_collective(OTF2_COLLECTIVE_OP_BARRIER, OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY);
    } else if (kind == Synchronisation::unlock) {
        OTF2_EvtWriter_RmaReleaseLock(writer_, nullptr, time, on.window, on.place_of(act.peer), 0);
    }
}

void RecordWriter::complete_accesses(OTF2_RmaWinRef window, std::uint32_t target, OTF2_TimeStamp time) {
    std::erase_if(accesses_, [&](const Access& access) {
        const bool is_complete = (window == OTF2_UNDEFINED_RMA_WIN || window == access.window) &&
                                 (target == all_targets || target == access.target);
        if (is_complete)
            OTF2_EvtWriter_RmaOpCompleteBlocking(writer_, nullptr, time, access.window, access.id);
        return is_complete;
    });
}

} // namespace tutti::profiler
