// Plays a profiled thread to an analyser, through a ring and through an event forwarder's batches.
#include "base/wire.hpp"
#include "profile/event_forwarder.hpp"
#include "profiler/analysis/feed.hpp"
#include "target.hpp"

namespace tutti::fuzz {
namespace {

using profile::Deed;
using profile::TraceBuffer;

constexpr std::uint64_t long_while = 10 * profiler::millisecond;

/// One is emptied for each input, since a new one would take milliseconds to measure the ticks.
profiler::Analysis& empty_analysis() {
    static profiler::Analysis analysis;
    std::destroy_at(&analysis.state_);
    std::construct_at(&analysis.state_);
    analysis.job_ = 0;
    analysis.threads_by_rank_.clear();
    analysis.sites_.ids_.clear();
    analysis.stopwatch_.anchor_tick_ = 0;
    analysis.stopwatch_.nanoseconds_per_tick_ = 1;
    return analysis;
}

/// One of two ranks' events. Rank 0 waits for the other, in a receive and then in a collective.
std::string batch_of(int rank) {
    std::string site = wire::encode(profile::CallSite{"MPI_Recv", profile::Category::collective, {"a.out", 16}});
    std::string events = bytes_of(profile::Event{.act = {.bytes = std::ssize(site)}, .deed = Deed::named_site});
    site.resize(round_up(std::ssize(site), sizeof(profile::Event)));
    events += site;
    std::uint64_t tick = long_while;
    for (const Deed deed : {rank == 0 ? Deed::received : Deed::sent, Deed::met, Deed::put, Deed::freed}) {
        const std::uint64_t begin = tick + rank * long_while;
        tick += 2 * long_while;
        events += bytes_of(profile::Event{begin, tick, {9, 64, 1 - rank, 2}, 1, 0, deed});
    }
    const auto count = static_cast<std::uint32_t>(events.size() / sizeof(profile::Event));
    return bytes_of(profile::EventBatch{.author = {{7, rank}, 0, 2},
                                        .first = {0, 1},
                                        .latest = {tick, static_cast<std::int64_t>(tick) + 1},
                                        .open = {.begin = tick},
                                        .events = count}) +
           events;
}

/// A ring that holds what the batch does.
os::Descriptor ring_with(std::string_view bytes) {
    profile::EventBatch batch;
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&batch), sizeof batch));
    auto arena = memory::SharedArena::create(batch.label);
    const memory::Mapping memory = arena.map(arena.allocate(sizeof(TraceBuffer)), sizeof(TraceBuffer));
    auto& trace_buffer = *reinterpret_cast<TraceBuffer*>(memory.data());
    trace_buffer.author = batch.author;
    trace_buffer.stalled_microseconds = batch.stalled_microseconds;
    trace_buffer.queued_microseconds = batch.queued_microseconds;
    trace_buffer.written = batch.events;
    trace_buffer.open = batch.open;
    bytes.copy(reinterpret_cast<char*>(trace_buffer.events.data()), sizeof trace_buffer.events);
    return arena.descriptor().duplicate();
}

void analyse(std::string_view bytes, bool is_by_ring) {
    profiler::Analysis& analysis = empty_analysis();
    profiler::Encounters scratch;
    const auto threads = wire::decode<Inputs>(bytes);
    for (const std::string& written : threads) {
        profiler::Feed feed(socket_with(is_by_ring ? "" : written), analysis);
        is_by_ring ? feed.attach(ring_with(written)) : feed.listen(scratch);
        feed.close(scratch);
    }
    if (analysis.state_.spoilt > 0 || analysis.state_.tracks.size() < threads.size())
        fail(ErrorClass::other, "a trace buffer was turned away");
}

} // namespace

Inputs trace_buffer_seeds() {
    return {wire::encode(Inputs{batch_of(0), batch_of(1)}), wire::encode(Inputs{batch_of(1), batch_of(0)})};
}

void analyse_rings(std::string_view bytes) {
    analyse(bytes, true);
}

void analyse_batches(std::string_view bytes) {
    analyse(bytes, false);
}

} // namespace tutti::fuzz
