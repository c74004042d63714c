#include "mpi/races/steering.hpp"

#include "base/settings.hpp"
#include "coll/blocking.hpp"
#include "mpi/p2p/completion.hpp"
#include "mpi/p2p/receive.hpp"
#include "mpi/p2p/send.hpp"
#include "mpi/races/recorder.hpp"
#include "mpi/races/replayer.hpp"
#include "mpi/races/shuffler.hpp"

#include <set>
#include <unordered_map>

namespace tutti::mpi::races {
namespace {

using Outcome = std::vector<int>;

/// Where a replay keeps the sends and receives that were cancelled, so that nothing matches them first.
constexpr engine::ContextId siding_context = mix(0, 0x7265706c6179);
enum : int { sidelined_send_tag, sidelined_receive_tag };

/// A receive from any source, until it has matched.
struct Wildcard {
    runtime::Match match;
    Members senders;
    check::Origin origin = check::Origin::here();
    /// Whether a replay has named its source.
    bool is_steered = false;
};

struct Steering final : engine::MatchObserver {
    void matched(const engine::Receive& receive) override;

    std::optional<Recorder> recorder;
    std::optional<Replayer> replayer;
    std::optional<Shuffler> shuffler;
    std::optional<Waiting> waiting;
    std::optional<engine::OpenContext> siding;
    std::uint64_t transfers = 0;
    std::uint64_t round = 0;
    /// An entry outlives its transfer, until the memory is used for another.
    std::unordered_map<const engine::Activity*, std::uint64_t> numbers;
    std::unordered_map<const engine::Activity*, Wildcard> wildcards;
    bool is_forcing = false;
};

constinit Steering* steering = nullptr;

runtime::Match completed(runtime::Match match, const engine::Envelope& envelope, const engine::ProcessSet& senders) {
    match.source = senders.rank_of(envelope.source);
    match.tag = envelope.tag;
    match.sender = envelope.source.job == runtime::Job::current().self().job ? envelope.source.rank : -1;
    match.send_site = check::is_on() ? 0 : envelope.digest;
    return match;
}

void Steering::matched(const engine::Receive& receive) {
    const auto found = wildcards.extract(&receive);
    if (!found)
        return;
    const Wildcard& wildcard = found.mapped();
    if (recorder)
        recorder->note_match(completed(wildcard.match, receive.envelope(), *wildcard.senders));
    else if (wildcard.is_steered && wildcard.match.tag != receive.envelope().tag)
        replayer->stray(wildcard.origin, fmt::format("gets tag {}", receive.envelope().tag), wildcard.match.site,
                        fmt::format("got tag {}", wildcard.match.tag));
    else if (!wildcard.is_steered && replayer->is_whole())
        replayer->stray(wildcard.origin, "receives from any source", 0, "came with no such receive before it");
}

std::uint64_t number_transfer(const engine::Activity& transfer) {
    steering->wildcards.erase(&transfer);
    return steering->numbers[&transfer] = ++steering->transfers;
}

engine::MatchQueues& siding_queues() {
    return (*steering->siding)->queues(runtime::Job::current().self());
}

/// Any sender's oldest message that fits is one that the receive may get.
engine::UnexpectedMessage* pick_unexpected(Communicator& on, int tag) {
    // A long queue is a backlog, and its front shows enough senders.
    constexpr int most_examined = 4096;
    std::vector<engine::UnexpectedMessage*> oldest;
    std::set<const engine::MatchQueues*> senders;
    int examined = 0;
    on.context().visit_unexpected_until([&](engine::UnexpectedMessage& message) {
        if ((tag == any_tag || message.envelope.tag == tag) && senders.insert(message.queues).second)
            oldest.push_back(&message);
        return ++examined == most_examined || std::ssize(senders) == on.remote()->size();
    });
    return oldest.empty() ? nullptr : oldest[steering->shuffler->pick(oldest.size())];
}

/// One test, probe or wait. `look` makes it, and `force` waits for what a record has in its place.
template <typename Look, typename Force>
std::optional<Outcome> choose(Blocking blocking, Look look, Force force) {
    if (steering->replayer && steering->replayer->has_choice()) {
        const Outcome* recorded = steering->replayer->take_choice(blocking);
        if (!recorded) {
            engine::poll();
            return {};
        }
        steering->is_forcing = true;
        force(*recorded);
        steering->is_forcing = false;
        return *recorded;
    }
    std::optional<Outcome> outcome = look();
    if (steering->recorder && outcome)
        steering->recorder->note_outcome(*outcome);
    else if (steering->recorder)
        steering->recorder->note_miss();
    return outcome;
}

/// The same for the completion of requests, which a shuffle may put off.
template <typename Look, typename Force>
std::optional<Outcome> choose_completion(Blocking blocking, Test kind, Look look, Force force) {
    const auto look_late = [&]() -> std::optional<Outcome> {
        Shuffler* shuffler = steering->shuffler ? &*steering->shuffler : nullptr;
        if (shuffler && blocking == Blocking::no && shuffler->holds_test_back())
            return engine::poll(), std::nullopt;
        std::optional<Outcome> outcome = look();
        if (shuffler && outcome && kind == Test::only_looks)
            shuffler->stop_holding_back();
        return outcome;
    };
    return choose(blocking, look_late, force);
}

Outcome places_with_outcome(const Requests& requests) {
    Outcome places;
    for (int place = 0; place < requests.size(); ++place)
        if (requests[place] && has_outcome(*requests[place]))
            places.push_back(place);
    return places;
}

void wait_for_places(const Requests& requests, const Outcome& places) {
    if (places.empty() || std::ranges::adjacent_find(places, std::greater_equal()) != places.end())
        steering->replayer->stray_from_choice("completes requests", "has no list of them");
    for (const int place : places) {
        if (place >= requests.size() || !requests[place])
            steering->replayer->stray_from_choice(fmt::format("has no active request at index {}", place),
                                                  "completed that one");
        wait_for(*requests[place]);
    }
}

/// `narrow` gives the outcome, from the place of one request that is done.
template <typename Narrow>
Outcome await_places(const Requests& requests, Blocking blocking, Test kind, Narrow narrow) {
    const auto look = [&]() -> std::optional<Outcome> {
        if (steering->shuffler)
            steering->shuffler->linger();
        engine::progress();
        const std::optional<int> found = mpi::await_any(requests, blocking);
        return found >= 0 ? std::optional(narrow(*found)) : std::nullopt;
    };
    return choose_completion(blocking, kind, look, [&](const Outcome& places) { wait_for_places(requests, places); })
        .value_or(Outcome());
}

int recorded_source(const Communicator& on, int source, std::uint64_t site) {
    if (source >= on.remote()->size())
        steering->replayer->stray(check::Origin::here(), fmt::format("has {} possible senders", on.remote()->size()),
                                  site, fmt::format("got a message from rank {}", source));
    return source;
}

/// One that came too late must do so again, if the record goes far enough to tell. A shuffle may make it late.
bool lets_cancel(const engine::Activity& transfer) {
    if (steering->shuffler)
        steering->shuffler->linger();
    const std::optional<Replayer>& replayer = steering->replayer;
    return !replayer || !replayer->has_choice() || replayer->was_cancelled(steering->numbers[&transfer]);
}

} // namespace

void start() {
    runtime::Job& job = runtime::Job::current();
    const runtime::Recording recording = job.own_share().control_block()->recording;
    const Count seed = settings().shuffle;
    if (!steering && (recording != runtime::Recording::off || seed >= 0)) {
        steering = new Steering;
        if (recording == runtime::Recording::records)
            steering->recorder.emplace(job);
        if (recording == runtime::Recording::replays)
            steering->replayer.emplace(job);
        else if (seed >= 0)
            steering->shuffler.emplace(seed, job.self().rank);
        if (seed >= 0)
            steering->waiting.emplace(seed, job.self().rank);
        is_on = true;
    }
    if (is_on && steering->replayer)
        steering->siding.emplace(siding_context);
}

void finish() {
    if (steering->recorder)
        steering->recorder->note_finalize();
    if (steering->replayer)
        steering->replayer->take_finalize();
    steering->siding.reset();
    steering->wildcards.clear();
}

void begin_receive(engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    const std::uint64_t number = number_transfer(transfer);
    const bool is_wildcard = wanted.rank == any_source;
    engine::MatchQueues* from = is_wildcard ? nullptr : &on.queues(wanted.rank);
    Wildcard wildcard{{.transfer = number, .round = steering->round}};
    if (std::optional<Replayer>& replayer = steering->replayer) {
        if (replayer->was_cancelled(number))
            return transfer.start(siding_queues(), sidelined_receive_tag, wanted.buffer);
        if (const std::optional<runtime::Match> recorded = replayer->take_match(number, is_wildcard)) {
            from = &on.queues(recorded_source(on, recorded->source, recorded->site));
            if (wanted.tag != any_tag && wanted.tag != recorded->tag)
                replayer->stray(wildcard.origin, fmt::format("wants tag {}", wanted.tag), recorded->site,
                                fmt::format("got tag {}", recorded->tag));
            wildcard = {.match = *recorded, .is_steered = true};
        }
    } else if (is_wildcard && steering->shuffler) {
        steering->shuffler->linger();
        if (const engine::UnexpectedMessage* picked = pick_unexpected(on, wanted.tag))
            from = picked->queues;
    }
    if (is_wildcard && (steering->recorder || steering->replayer)) {
        if (steering->recorder)
            wildcard.match.site = steering->recorder->site();
        wildcard.senders = on.remote();
        steering->wildcards[&transfer] = std::move(wildcard);
        transfer.observe_matches(*steering);
    }
    transfer.start(on.context(), from, wanted.tag, wanted.buffer);
}

bool prepare_send(engine::Send& transfer, SendMode& mode, std::uint16_t& digest) {
    const std::uint64_t number = number_transfer(transfer);
    ++steering->round;
    if (std::optional<Replayer>& replayer = steering->replayer) {
        replayer->take_match(number, false);
        if (replayer->was_cancelled(number)) {
            transfer.start(siding_queues(), sidelined_send_tag, {}, engine::SendMode::synchronous, 0);
            return false;
        }
    }
    // The checks have their own use for the digest.
    if (steering->recorder && !check::is_on())
        if (const std::uint64_t site = steering->recorder->site(); site <= UINT16_MAX)
            digest = static_cast<std::uint16_t>(site);
    if (mode == SendMode::standard && steering->waiting && steering->waiting->withholds_buffering(number))
        mode = SendMode::unbuffered;
    if (steering->shuffler)
        steering->shuffler->delay_send();
    return true;
}

void begin_collective(Communicator& on) {
    ++steering->round;
    // Another job may have another seed.
    if (steering->waiting && !on.is_inter() && steering->waiting->synchronises(on.count_shuffled_collective()) &&
        on.local()->other_jobs().empty())
        coll::barrier(on.collective_group());
}

void cancel(engine::Receive& transfer) {
    if (!lets_cancel(transfer) || !transfer.is_unmatched())
        return;
    transfer.cancel();
    note_cancelled(transfer);
}

void cancel(engine::Send& transfer) {
    if (!transfer.is_done() && lets_cancel(transfer))
        transfer.cancel();
}

void note_cancelled(const engine::Activity& transfer) {
    steering->wildcards.erase(&transfer);
    if (const auto number = steering->numbers.extract(&transfer); number && steering->recorder)
        steering->recorder->note_cancellation(number.mapped());
}

engine::UnexpectedMessage* probe(Communicator& on, int rank, int tag, Blocking blocking, const Look& look) {
    if (rank != any_source && blocking == Blocking::yes)
        return look(rank, blocking);
    engine::UnexpectedMessage* found = nullptr;
    const auto look_freely = [&]() -> std::optional<Outcome> {
        const bool picks = steering->shuffler && rank == any_source;
        if (picks)
            steering->shuffler->linger();
        found = look(rank, blocking);
        if (!found)
            return {};
        if (engine::UnexpectedMessage* picked = picks ? pick_unexpected(on, tag) : nullptr)
            found = picked;
        if (steering->recorder && rank == any_source)
            steering->recorder->note_match(completed({.site = steering->recorder->site(), .round = steering->round},
                                                     found->envelope, *on.remote()));
        return Outcome{on.remote()->rank_of(found->envelope.source)};
    };
    choose(blocking, look_freely, [&](const Outcome& source) {
        if (source.size() != 1 || source[0] >= on.remote()->size() || (rank != any_source && rank != source[0]))
            steering->replayer->stray_from_choice("looks for another sender",
                                                  fmt::format("found rank {}", source.empty() ? -1 : source[0]));
        found = look(source[0], Blocking::yes);
    });
    return found;
}

bool test(Test kind, const std::function<bool(Blocking)>& attempt) {
    const auto look = [&] { return attempt(Blocking::no) ? std::optional(Outcome()) : std::nullopt; };
    return choose_completion(Blocking::no, kind, look, [&](const Outcome& /*none*/) { attempt(Blocking::yes); })
        .has_value();
}

std::optional<int> choose_any(const Requests& requests, Blocking blocking, Test kind) {
    const Outcome places = await_places(requests, blocking, kind, [&](int found) {
        // The first that is done from anywhere on, but a long list must not be passed in each call.
        Shuffler* shuffler = steering->shuffler && requests.size() <= short_list ? &*steering->shuffler : nullptr;
        return Outcome{shuffler ? *find_outcome(requests, static_cast<int>(shuffler->pick(requests.size()))) : found};
    });
    return places.empty() ? std::nullopt : std::optional(places[0]);
}

std::vector<int> choose_some(const Requests& requests, Blocking blocking, Test kind) {
    return await_places(requests, blocking, kind, [&](int /*found*/) {
        progress_for_pass(requests.size());
        return places_with_outcome(requests);
    });
}

bool withholds_buffering() {
    return steering->waiting && steering->waiting->may_withhold_buffering();
}

bool is_shuffled() {
    return steering->shuffler.has_value();
}

std::string hint_of_replay() {
    const bool is_steered =
        std::ranges::any_of(steering->wildcards, [](const auto& entry) { return entry.second.is_steered; });
    return is_steered || steering->is_forcing
               ? fmt::format("rank {} waits for what the record has next, so the program may have strayed from it",
                             runtime::Job::current().self().rank)
               : "";
}

} // namespace tutti::mpi::races
