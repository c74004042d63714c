#include "profiler/analysis/track.hpp"

#include "base/wire.hpp"

namespace tutti::profiler {
namespace {

using profile::Event;

constexpr Count largest_message = Count{1} << 48;

bool is_transfer(Deed deed) {
    return deed >= Deed::sent && deed <= Deed::got;
}

/// A program may call it over and over until something has happened.
bool is_poll(std::string_view call) {
    return call.starts_with("MPI_Test") || call == "MPI_Iprobe" || call == "MPI_Improbe" || call == "MPI_Parrived" ||
           call == "MPI_Win_test" || call == "VMPI_Stream_try_read" ||
           (call.starts_with("shmem") && call.find("_test") != std::string_view::npos);
}

} // namespace

Track::Track(ProcessFacts& process, int thread, Sequencer& sequencer, Sites& sites, bool is_traced)
    : process_(process), sequencer_(sequencer), all_sites_(sites),
      exchanges_(process.author.process, thread, sequencer, figures) {
    if (is_traced)
        batch_ = {process.author.process, process.author.parent_job != 0, process.author.job_size, thread};
}

void Track::take(std::span<const Event> events, const Stopwatch& stopwatch) {
    for (const Event event : events) { // NOLINT(performance-for-range-copy): the program could still change it
        if (std::ssize(definition_) < header_.bytes) {
            continue_definition(event);
            continue;
        }
        if (event.deed != Deed::nothing)
            take_deed(event);
        if (event.end != 0 && event.site < figures.sites.size())
            end_call(event.site, stopwatch.moment_of(event.begin), stopwatch.moment_of(event.end));
    }
    sequencer_.sample.limit(figures.length());
}

void Track::close(std::size_t site, Nanoseconds begin, Nanoseconds end) {
    acts_.clear();
    figures.has_died_in_call = site < figures.sites.size();
    if (figures.has_died_in_call)
        end_call(site, begin, end);
}

TraceBatch Track::take_batch() {
    TraceBatch& batch = batch_.value();
    return std::exchange(batch, {batch.process, batch.is_spawned, batch.job_size, batch.thread});
}

inline void Track::take_deed(const Event& event) {
    if (event.bytes < 0 || event.bytes >= largest_message)
        return;
    if (event.deed < Deed::failed) {
        const JobId named = std::exchange(circumstances_.job, 0);
        const JobId job = event.peer < 0 ? 0 : named != 0 ? named : process_.author.process.job;
        if (job != 0 || !is_transfer(event.deed))
            acts_.push_back({event.deed, event.context, event.bytes, {job, event.peer}, event.tag, event.request});
        return;
    }
    switch (event.deed) {
    case Deed::failed:
        return acts_.clear();
    case Deed::named_job:
        circumstances_.job = static_cast<JobId>(event.context);
        return;
    case Deed::starved_before:
        circumstances_.starved_before = event.bytes;
        return;
    case Deed::starved_within:
        circumstances_.starved_within = event.bytes;
        return;
    case Deed::took_path:
        if (static_cast<std::size_t>(event.tag) < paths_.size())
            circumstances_.path = {paths_[event.tag], event.bytes};
        return;
    case Deed::paused:
    case Deed::resumed:
        is_paused_ = event.deed == Deed::paused;
        circumstances_.follows_pause = true;
        return;
    default:
        header_ = event;
        definition_.clear();
    }
}

void Track::continue_definition(const Event& piece) {
    const Count wanted = std::min<Count>(header_.bytes - std::ssize(definition_), profile::definition_piece);
    definition_.append(reinterpret_cast<const char*>(&piece), static_cast<std::size_t>(wanted));
    if (std::ssize(definition_) == header_.bytes)
        define();
    else if (std::ssize(definition_) > 16 * mib)
        fail(ErrorClass::other, "a definition has no end");
}

void Track::define() {
    if (header_.deed == Deed::named_site) {
        const auto site = wire::decode<profile::CallSite>(definition_);
        if (site.category > Category::setup)
            fail(ErrorClass::other, "a call has an unknown category");
        figures.sites.push_back({all_sites_.add(site), site.category});
        sites_poll_.push_back(is_poll(site.call) ? 1 : 0);
        if (batch_)
            batch_->sites[figures.sites.back().id] = site;
    } else if (header_.deed == Deed::named_path) {
        paths_.push_back(all_sites_.add(wire::decode<runtime::CallPath>(definition_)));
    } else if (header_.deed == Deed::named_partition) {
        process_.partition = wire::decode<std::string>(definition_);
    } else if (header_.deed == Deed::described_cpus) {
        process_.cpu_use = wire::decode<profile::CpuUse>(definition_);
    } else if (header_.deed == Deed::listed_members && batch_) {
        batch_->contexts[header_.context] = wire::decode<profile::Membership>(definition_);
    }
}

void Track::end_call(std::size_t site_number, Nanoseconds begin, Nanoseconds end) {
    SiteFigures& site = figures.sites[site_number];
    const bool polls = sites_poll_[site_number] != 0;
    begin = std::max(begin, figures.end);
    end = std::max(begin, end);
    if (figures.all_calls == 0)
        figures.begin = figures.end = begin;
    const Span span{site.id, bridge_gap(begin, polls), end};
    figures.end = end;
    figures.recent_calls[figures.all_calls++ % figures.recent_calls.size()] = {site.id, begin, end};

    if (is_paused_) {
        figures.paused += span.length();
        figures.timeline.add_pause(span.begin, end);
    } else {
        add_usage(site, span, polls);
    }
    if (batch_ && !is_paused_) {
        batch_->calls.push_back({site.id, begin, end, static_cast<std::uint32_t>(acts_.size())});
        batch_->acts.insert(batch_->acts.end(), acts_.begin(), acts_.end());
    }
    if (!acts_.empty()) {
        exchanges_.follow({span, loop_ ? loop_->begin : span.begin, work_, is_paused_ ? nullptr : &site.usage}, acts_);
        acts_.clear();
        loop_.reset();
    } else if (polls && !loop_) {
        loop_ = {span.begin};
    }
    circumstances_ = {};
}

inline Nanoseconds Track::bridge_gap(Nanoseconds begin, bool polls) {
    constexpr Nanoseconds turn_of_tight_loop = 5 * microsecond;
    const Nanoseconds gap = begin - figures.end;
    const Nanoseconds stolen = circumstances_.starved_before = std::min(gap, circumstances_.starved_before);
    const Nanoseconds work = gap - stolen;
    const bool is_recorded = !is_paused_ && !circumstances_.follows_pause;
    if (loop_ && polls && is_recorded && work <= turn_of_tight_loop) {
        circumstances_.starved_within += std::exchange(circumstances_.starved_before, 0);
        return figures.end;
    }
    // An interrupt does not end a loop.
    if (loop_ && (!polls || !is_recorded || 4 * (loop_->lapses += work) > begin - loop_->begin))
        loop_.reset();
    work_ += loop_ ? 0 : work;
    if (is_recorded) {
        figures.work += work;
        figures.stolen += stolen;
    } else {
        figures.paused += gap;
        figures.timeline.add_pause(figures.end, begin);
    }
    return begin;
}

inline void Track::add_usage(SiteFigures& site, const Span& span, bool polls) {
    Usage& usage = site.usage;
    ++figures.calls;
    ++usage.calls;
    usage.time += span.length();
    usage.longest = std::max(usage.longest, span.length());
    usage.starved += circumstances_.starved_within;
    usage.starved_before += circumstances_.starved_before;
    usage.misses += polls && acts_.empty();
    for (const Act& act : acts_) {
        if (act.deed != Deed::probed && act.deed < Deed::contributed)
            usage.bytes += act.bytes;
        if (act.deed == Deed::accessed_file) {
            ++usage.file_accesses;
            usage.file_pieces += std::max(act.tag, 0);
        }
    }
    if (circumstances_.path)
        site.paths[circumstances_.path->first] += static_cast<double>(circumstances_.path->second);
    figures.timeline.add(site.category, span.begin, span.end);
}

} // namespace tutti::profiler
