#include "mpi/races/replayer.hpp"

#include "base/wire.hpp"
#include "mpi/check/report.hpp"
#include "registry/proxy.hpp"

namespace tutti::mpi::races {
namespace {

using check::Origin;

runtime::RankRecord fetch_record(runtime::Job& job) {
    std::string bytes;
    for (std::size_t before = 1; std::exchange(before, bytes.size()) != bytes.size();)
        bytes += job.launcher().ask(registry::Verb::fetch_events, wire::encode(std::uint64_t{bytes.size()})).wait();
    return runtime::RankRecord::decode(bytes);
}

} // namespace

Replayer::Replayer(runtime::Job& job)
    : record_(fetch_record(job)), cancellations_(record_.cancellations.begin(), record_.cancellations.end()) {
    for (const runtime::Match& match : std::exchange(record_.matches, {}))
        if (match.transfer != 0)
            matches_[match.transfer] = match;
}

/// Only the name counts, so that the program may be rebuilt, and for another ABI too.
bool Replayer::is_present_call(std::uint64_t site) const {
    return record_.site(site).call == Origin::here().call;
}

const std::vector<int>* Replayer::take_choice(Blocking blocking) {
    if (next_ == record_.choices.size())
        stray(Origin::here(), "goes on", 0, "had ended");
    runtime::Choice& choice = record_.choices[next_];
    if (choice.misses > 0 && blocking == Blocking::no) {
        --choice.misses;
        return nullptr;
    }
    if (choice.misses > 0)
        stray(Origin::here(), "waits", choice.site, fmt::format("came after {} more tests or probes", choice.misses));
    if (choice.site == 0 || !is_present_call(choice.site))
        stray(Origin::here(), "is called", choice.site, "came next");
    ++next_;
    return &choice.outcome;
}

std::optional<runtime::Match> Replayer::take_match(std::uint64_t transfer, bool is_wildcard) {
    const auto found = matches_.extract(transfer);
    if (!found)
        return {};
    if (!is_wildcard || !is_present_call(found.mapped().site))
        stray(Origin::here(), fmt::format("is send or receive {} of this rank", transfer), found.mapped().site,
              "received from any source");
    return found.mapped();
}

void Replayer::take_finalize() {
    if (next_ == record_.choices.size())
        return;
    const runtime::Choice& choice = record_.choices[next_++];
    if (choice.site != 0)
        stray(Origin::here(), "ends MPI", choice.site, "came next");
    if (choice.misses > 0)
        stray(Origin::here(), "ends MPI", 0, fmt::format("came after {} more tests or probes", choice.misses));
    if (next_ == record_.choices.size() && record_.is_whole && !matches_.empty())
        stray(Origin::here(), "ends MPI", matches_.begin()->second.site, "received from any source first");
}

void Replayer::stray(const Origin& origin, std::string happens, std::uint64_t recorded,
                     std::string was_recorded) const {
    runtime::Job& job = runtime::Job::current();
    const runtime::CallSite other = recorded != 0 ? record_.site(recorded) : runtime::CallSite{"MPI_Finalize"};
    job.abort(1, fmt::format("replay: the program strays from the record{}\n  hint: replay with the same program, "
                             "arguments and input; clocks, random numbers and threads are not recorded",
                             runtime::draw_groups({check::line_of(origin, "now: " + std::move(happens)),
                                                   check::line_of(job.self(), other.call, other.site,
                                                                  "recorded: " + std::move(was_recorded))})));
}

void Replayer::stray_from_choice(std::string happens, std::string was_recorded) const {
    stray(Origin::here(), std::move(happens), record_.choices.at(next_ - 1).site, std::move(was_recorded));
}

} // namespace tutti::mpi::races
