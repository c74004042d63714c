// Plays profiled threads to an analyser, and takes what that makes of them as far as a report.
#include "base/wire.hpp"
#include "profiler/analysis/feed.hpp"
#include "profiler/reduction/reduction.hpp"
#include "profiler/report/report.hpp"
#include "target.hpp"

namespace tutti::fuzz {
namespace {

using profile::Deed;
using profile::Event;
using profile::TraceBuffer;

constexpr std::uint64_t long_while = 30 * profiler::millisecond;

/// What an input has ahead of its events.
struct RingHead {
    std::uint64_t label = profile::trace_buffer_label;
    ProcessName process;
    std::uint8_t job_size = 2;
    std::uint64_t queued = 0;
    std::uint64_t open_begin = 0;
    std::uint64_t events = 0;
};

std::string definition_of(Deed deed, const std::string& text) {
    std::string events = bytes_of(Event{.bytes = std::ssize(text), .deed = deed});
    for (std::size_t at = 0; at < text.size(); at += profile::definition_piece) {
        events += text.substr(at, profile::definition_piece);
        events.resize(round_up(std::ssize(events), sizeof(Event)));
    }
    return events;
}

/// One of two ranks' events. Rank 0 waits for the other, in a receive and then in a collective.
std::string ring_of(int rank) {
    std::string events =
        definition_of(Deed::named_site,
                      wire::encode(profile::CallSite{"MPI_Test", profile::Category::collective, {"a.out", 16}})) +
        definition_of(Deed::described_cpus, wire::encode(profile::CpuUse{{0}, 5, 5}));
    std::uint64_t tick = long_while;
    for (const Deed deed : {Deed::posted, rank == 0 ? Deed::received : Deed::sent, Deed::met, Deed::completed,
                            Deed::put, Deed::paused, Deed::freed}) {
        const std::uint64_t begin = tick + rank * long_while;
        tick += 2 * long_while;
        events += bytes_of(Event{begin, tick, 9, 64, 1 - rank, 0, 2, 0, deed});
    }
    return bytes_of(RingHead{.process = {7, rank}, .open_begin = tick, .events = events.size() / sizeof(Event)}) +
           events;
}

os::Descriptor ring_with(std::string_view bytes) {
    RingHead head;
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&head), sizeof head));
    auto arena = memory::SharedArena::create(head.label);
    const memory::Mapping memory = arena.map(arena.allocate(sizeof(TraceBuffer)), sizeof(TraceBuffer));
    auto& trace_buffer = *reinterpret_cast<TraceBuffer*>(memory.data());
    trace_buffer.author = {head.process, 0, head.job_size};
    trace_buffer.queued_microseconds = head.queued;
    trace_buffer.written = head.events;
    trace_buffer.open_begin = head.open_begin;
    bytes.copy(reinterpret_cast<char*>(trace_buffer.events.data()), sizeof trace_buffer.events);
    return arena.descriptor().duplicate();
}

/// To ask the unwinder would take milliseconds.
profiler::Names plain_names(const profiler::Sites& sites) {
    profiler::Names names;
    for (const auto& [id, site] : sites.unnamed_sites_)
        names.lines[id] = {site.call, site.category, site.place.file};
    for (const auto& [id, path] : sites.unnamed_paths_)
        names.paths[id] = path.python;
    return names;
}

} // namespace

Inputs trace_buffer_seeds() {
    return {wire::encode(Inputs{ring_of(0), ring_of(1)}), wire::encode(Inputs{ring_of(1), ring_of(0)})};
}

void analyse_rings(std::string_view bytes) {
    profiler::Analysis analysis;
    for (const std::string& written : wire::decode<Inputs>(bytes)) {
        profiler::Feed feed({}, analysis);
        if (!feed.attach(ring_with(written)))
            fail(ErrorClass::other, "a trace buffer was turned away");
        feed.close({});
    }
    profiler::Reduction reduction(analysis.snapshot(), 0);
    reduction.take({});
    const profiler::Summary summary = reduction.summarise(0, plain_names(analysis.sites()));
    make_report(reduction.extent(), summary, {.exit_status = 1});
    if (summary.is_spoilt)
        fail(ErrorClass::other, "a trace buffer was spoilt");
}

} // namespace tutti::fuzz
