#include "profiler/analysis/track.hpp"

#include "base/wire.hpp"
#include "profiler/trace.hpp"

#include <bit>

namespace tutti::profiler {
namespace {

using profile::Deed;
using profile::Event;

constexpr Count largest_message = Count{1} << 48;

bool is_transfer(Deed deed) {
    return deed >= Deed::sent && deed <= Deed::got;
}

bool adds_to_usage(Deed deed) {
    return deed != Deed::probed && deed != Deed::contributed && deed != Deed::collected;
}

} // namespace

void Track::take(std::span<const Event> events, Encounters& encounters) {
    for (const Event event : events) { // NOLINT(performance-for-range-copy): the program could still change it
        if (std::ssize(definition_) < header_.act.bytes) {
            continue_definition(event);
        } else if (event.deed == Deed::named_site || event.deed == Deed::listed_members) {
            header_ = event;
            definition_.clear();
        } else if (event.site < sites.size()) {
            const bool has_peer = event.act.peer >= 0 && event.act.peer < ranks_;
            if (event.deed != Deed::nothing && event.act.bytes >= 0 && event.act.bytes < largest_message &&
                (has_peer || !is_transfer(event.deed)))
                acts_.push_back(event);
            if (event.end != 0)
                follow_acts(account_for(event, stopwatch.moment_of(event.end)), encounters);
        }
    }
}

void Track::close(const Event& open) {
    acts_.clear();
    has_died_in_call = open.begin != 0 && open.site < sites.size();
    if (has_died_in_call)
        account_for(open, stopwatch.now());
}

std::vector<Track::Call> Track::recent_calls() const {
    std::vector<Call> recent;
    for (Count call = std::max<Count>(calls - std::ssize(recent_calls_), 0); call < calls; ++call)
        recent.push_back(recent_calls_[call % recent_calls_.size()]);
    return recent;
}

void Track::continue_definition(const Event& piece) {
    const Count wanted = std::min<Count>(header_.act.bytes - std::ssize(definition_), sizeof piece);
    definition_.append(reinterpret_cast<const char*>(&piece), static_cast<std::size_t>(wanted));
    if (std::ssize(definition_) == header_.act.bytes)
        define();
    else if (std::ssize(definition_) > 16 * mib)
        fail(ErrorClass::other, "a definition has no end");
}

void Track::define() {
    if (header_.deed == Deed::listed_members) {
        if (trace_)
            trace_->add_context(header_.act.context, wire::decode<profile::Membership>(definition_));
        return;
    }
    const auto site = wire::decode<profile::CallSite>(definition_);
    if (site.category > Category::setup)
        fail(ErrorClass::other, "a call has an unknown category");
    sites.push_back({all_sites_.number(site), site.category});
    if (trace_)
        trace_->add_site(sites.back().id, site);
}

Track::Call Track::account_for(const Event& event, Nanoseconds call_end) {
    Site& site = sites[event.site];
    const Nanoseconds call_begin = std::max(stopwatch.moment_of(event.begin), end);
    const Call call{site.id, call_begin, std::max(call_begin, call_end)};
    if (calls == 0)
        begin = end = call.begin;
    const Nanoseconds lost = std::min(call.begin - end, event.stolen_microseconds * microsecond);
    stolen += lost;
    work += call.begin - end - lost;
    end = call.end;

    Count bytes = 0;
    for (const Event& part : acts_)
        bytes += adds_to_usage(part.deed) ? part.act.bytes : 0;
    site.usage.add({1, bytes, call.end - call.begin, call.end - call.begin});
    timeline.add(site.category, call.begin, call.end);
    recent_calls_[calls++ % recent_calls_.size()] = call;
    if (trace_)
        trace_->add_call(rank, thread, call.site, call.begin, call.end, acts_);
    return call;
}

void Track::follow_acts(const Call& call, Encounters& encounters) {
    bool has_received = false;
    for (const Event& event : acts_) {
        const profile::Act& act = event.act;
        switch (event.deed) {
        case Deed::sent: {
            Partner& to = partner(act.peer);
            count_message(to.out, act.bytes);
            const Nanoseconds since = work - std::max(std::exchange(to.work_at_send, work), work_at_collective_);
            encounters.messages.push_back(
                {{act.context, rank, act.peer, act.tag}, {true, call.begin, since, call.site}});
            break;
        }
        case Deed::received:
            has_received = true;
            break;
        case Deed::probed:
            probe_ = call;
            break;
        case Deed::put:
            count_message(partner(act.peer).out, act.bytes);
            break;
        case Deed::got:
            count_message(partner(act.peer).in, act.bytes);
            break;
        case Deed::met:
            work_at_collective_ = work;
            [[fallthrough]];
        case Deed::joined:
        case Deed::freed:
            if (act.tag > 1)
                encounters.arrivals.push_back(
                    {event.deed, act.tag, act.context, rank, call.site, call.begin, call.end, work});
            break;
        default:
            break;
        }
    }
    if (has_received)
        follow_receives(call, encounters);
    acts_.clear();
}

void Track::follow_receives(const Call& call, Encounters& encounters) {
    const Call waiting = std::exchange(probe_, std::nullopt).value_or(call);
    std::shared_ptr<LongCall> long_call;
    if (waiting.end - waiting.begin >= shortest_delay)
        long_call = std::make_shared<LongCall>(LongCall{waiting.site, waiting.begin, waiting.end});
    std::erase_if(acts_, [](const Event& event) { return event.deed != Deed::received; });
    if (long_call)
        long_call->unmatched = static_cast<int>(acts_.size());
    for (const Event& event : acts_) {
        const profile::Act& act = event.act;
        const Nanoseconds since = work - std::max(partner(act.peer).work_at_receive, work_at_collective_);
        encounters.messages.push_back(
            {{act.context, act.peer, rank, act.tag}, {false, call.end, since, call.site, long_call}});
    }
    for (const Event& event : acts_)
        partner(event.act.peer).work_at_receive = work;
}

Track::Partner& Track::partner(int peer) {
    if (recent_partner_.first != peer)
        recent_partner_ = {peer, &partners[peer]};
    return *recent_partner_.second;
}

void Track::count_message(Flow& flow, Count bytes) {
    flow.add({1, bytes});
    sizes[std::bit_width(static_cast<std::uint64_t>(bytes))].add({1, bytes});
}

} // namespace tutti::profiler
