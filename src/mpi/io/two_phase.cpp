// Two-phase collective buffering. The bytes that the members access are divided into one zone for each aggregator,
// which works through it a window at a time. A member describes its part of a zone once, as a type; from that both
// sides know what each window holds, so the data goes from the member's buffer to its place in the window with no
// further word. There are no rounds: a window that holds nothing of a member's costs that member nothing.
#include "mpi/io/two_phase.hpp"

#include "datatype/serial.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "mpi/io/coverage.hpp"
#include "runtime/job.hpp"

#include <algorithm>

namespace tutti::mpi::io {
namespace {

using engine::Task;

/// A zone is a multiple of a stripe or else of this, unless windows are smaller, so that no two aggregators write to
/// one page.
constexpr Count smallest_zone = 64 * kib;

// A pair of members may each be the other's aggregator.
enum Tag : int { to_aggregator, from_aggregator };

struct Plan {
    Shape shape;
    Direction direction;
};

/// The shape of all the members' regions together.
Shape combine(std::span<const Plan> plans) {
    Shape all;
    for (const Plan& plan : plans) {
        const Shape& own = plan.shape;
        if (own.bytes > 0)
            all = {all.bytes > 0 ? std::min(all.low, own.low) : own.low, std::max(all.high, own.high),
                   all.bytes + own.bytes, all.runs + own.runs, std::max(all.order, own.order)};
    }
    return all;
}

bool interleave(std::vector<Plan> plans) {
    std::erase_if(plans, [](const Plan& plan) { return plan.shape.bytes == 0; });
    std::sort(plans.begin(), plans.end(), [](const Plan& a, const Plan& b) { return a.shape.low < b.shape.low; });
    const auto overlap = [](const Plan& a, const Plan& b) { return b.shape.low < a.shape.high; };
    return std::adjacent_find(plans.begin(), plans.end(), overlap) != plans.end();
}

/// An exchange copies the data twice more. It pays where it turns many short runs into long ones.
bool is_worth_exchanging(const Target& target, Direction direction, const std::vector<Plan>& plans, const Shape& all) {
    const Tuning& tuning = target.tuning;
    const bool writes = direction == Direction::write;
    const Choice choice = writes ? tuning.collective_write : tuning.collective_read;
    // An atomic access needs one lock round all of it.
    if (all.bytes == 0 || all.order != RunOrder::ascending || target.is_atomic || choice == Choice::disable)
        return false;
    if (choice == Choice::enable)
        return true;
    const Count distance = std::max(all.span(), all.bytes) / all.runs;
    if (all.runs <= 2 * std::ssize(plans) || distance >= (writes ? tuning.sparse_write : tuning.sparse_read))
        return false;
    // Sieving the page cache copies each member's whole span, which is no more work while it is half data.
    const auto is_dense = [](const Plan& plan) { return plan.shape.span() / 2 <= plan.shape.bytes; };
    if (!writes && tuning.is_local && std::all_of(plans.begin(), plans.end(), is_dense))
        return false;
    return interleave(plans);
}

struct Zone {
    Count low;
    Count high;
    Count window_bytes;

    /// The end of the window that holds a position.
    Count window_end(Count position) const {
        return position + std::min(window_bytes - (position - low) % window_bytes, high - position);
    }
};

/// Divides a span of the file evenly among aggregators that are spread evenly over the ranks.
class Zones {
public:
    Zones(const Shape& all, const Tuning& tuning, int members)
        : window_bytes_(tuning.window_bytes), high_(all.high), members_(members) {
        const Count unit = tuning.striping.unit > 0 ? tuning.striping.unit : std::min(smallest_zone, window_bytes_);
        low_ = all.low - all.low % unit;
        bytes_ = round_up((high_ - low_ - 1) / tuning.aggregators + 1, unit);
        count_ = (high_ - low_ - 1) / bytes_ + 1;
    }

    Count count() const { return count_; }
    int aggregator(Count zone) const { return static_cast<int>(zone * members_ / count_); }
    Zone operator[](Count zone) const {
        const Count low = low_ + zone * bytes_;
        return {low, low + std::min(bytes_, high_ - low), window_bytes_};
    }

private:
    Count window_bytes_;
    Count low_ = 0;
    Count high_;
    Count bytes_ = 0;
    Count count_ = 0;
    int members_;
};

FileRange within(const FileRange& region, const Zone& zone) {
    const FileRange head = region.before(zone.high);
    return head.after(head.before(zone.low).bytes);
}

/// The part of the share's memory that goes with a piece of its region.
Part memory_for(const Share& share, const FileRange& piece) {
    return {share.memory, piece.skip - share.region.skip, piece.bytes};
}

/// What precedes the serialised type that describes a member's part of a zone.
struct Preface {
    Count origin = 0;
    Count type_bytes = 0;
};

/// A member's side of the exchange with another process's zone.
Task visit_zone(engine::MatchQueues& aggregator, Zone zone, Share& share) {
    FileRange rest = within(share.region, zone);
    const std::vector<std::byte> type = datatype::serialise(*rest.slice());
    const Preface preface{rest.origin, std::ssize(type)};
    engine::Send send;
    engine::Receive receive;
    send.start(aggregator, to_aggregator, {&preface, sizeof preface});
    co_await send;
    send.start(aggregator, to_aggregator, {type.data(), preface.type_bytes});
    co_await send;

    while (rest.bytes > 0) {
        const FileRange piece = rest.before(zone.window_end(rest.position()));
        const Part memory = memory_for(share, piece);
        if (share.direction == Direction::write) {
            send.start(aggregator, to_aggregator, memory.buffer());
            co_await send;
            share.moved += piece.bytes;
        } else {
            receive.start(aggregator, from_aggregator, memory.buffer());
            co_await receive;
            share.moved += receive.envelope().bytes;
        }
        rest = rest.after(piece.bytes);
    }
}

/// An aggregator's side of the exchange. After a failure it still takes and sends every message, but spares the file.
class Aggregator {
public:
    Aggregator(FileGroup& group, const Target& target, Share& share, Zone zone)
        : group_(group), target_(target), share_(share), zone_(zone),
          window_(std::make_unique_for_overwrite<std::byte[]>(std::min(zone.window_bytes, zone.high - zone.low))) {}

    Task serve(std::span<const Plan> plans) {
        for (int step = 1; step <= group_.size(); ++step) {
            // This process comes last, so that it copies its own data while the others' is on its way.
            const int rank = (group_.rank() + step) % group_.size();
            if (plans[rank].shape.meets(zone_.low, zone_.high))
                co_await meet(rank);
        }
        while (open_window()) {
            if (share_.direction == Direction::read) {
                const Count length = std::exchange(high_, low_) - low_;
                co_await share_.trouble.attempt_task([&] { return read_window(length); });
            }
            for (const std::unique_ptr<Visitor>& visitor : visitors_)
                start_copy(*visitor);
            if (share_.direction == Direction::write)
                find_coverage();
            for (const std::unique_ptr<Visitor>& visitor : visitors_) {
                co_await visitor->send;
                co_await visitor->receive;
            }
            if (drop_lost_visitors())
                find_coverage();
            if (share_.direction == Direction::write)
                co_await share_.trouble.attempt_task([this] { return write_window(); });
        }
    }

private:
    struct Visitor {
        /// Null for this process.
        engine::MatchQueues* queues = nullptr;
        DatatypeRef type;
        /// What lies in this window, and after it.
        FileRange piece;
        FileRange rest;
        std::optional<Part> place;
        engine::Send send;
        engine::Receive receive;
    };

    Task meet(int rank) {
        Visitor& visitor = *visitors_.emplace_back(std::make_unique<Visitor>());
        if (rank == group_.rank()) {
            visitor.rest = within(share_.region, zone_);
            co_return;
        }
        visitor.queues = &group_.queues(rank);
        Preface preface;
        visitor.receive.start(*visitor.queues, to_aggregator, {&preface, sizeof preface});
        co_await visitor.receive;
        std::vector<std::byte> type(preface.type_bytes);
        visitor.receive.start(*visitor.queues, to_aggregator, {type.data(), preface.type_bytes});
        co_await visitor.receive;
        if (drop_lost_visitors())
            co_return;
        visitor.type = datatype::deserialise(type);
        visitor.rest = {visitor.type.get(), preface.origin, 0, visitor.type->size()};
    }

    /// What a lost member has not sent must not reach the file. The agreement that ends the call reports the failure.
    bool drop_lost_visitors() {
        return std::erase_if(visitors_, [](const auto& visitor) { return visitor->receive.is_cancelled(); }) > 0;
    }

    /// Moves on to the next window that holds anything, and trims it to that. False if there is none.
    bool open_window() {
        low_ = zone_.high;
        for (const std::unique_ptr<Visitor>& visitor : visitors_)
            if (visitor->rest.bytes > 0)
                low_ = std::min(low_, visitor->rest.position());
        if (low_ == zone_.high)
            return false;
        high_ = low_;
        for (const std::unique_ptr<Visitor>& visitor : visitors_) {
            const FileRange& piece = visitor->piece = visitor->rest.before(zone_.window_end(low_));
            visitor->rest = visitor->rest.after(piece.bytes);
            if (piece.bytes > 0)
                high_ = std::max(high_, piece.position(piece.bytes - 1) + 1);
        }
        return true;
    }

    /// Cuts the window short at the end of the file. Members learn of that from the sizes of their messages.
    Task read_window(Count length) {
        Count found = 0;
        co_await transfer_as_task(target_, Direction::read, {.origin = low_, .bytes = length},
                                  datatype::raw_bytes(window_.get(), length), found);
        high_ += found;
    }

    void start_copy(Visitor& visitor) {
        if (visitor.piece.bytes == 0)
            return;
        const FileRange piece = visitor.piece.before(high_);
        const Buffer& place = visitor.place.emplace(window_.get(), low_, piece).buffer();
        const bool writes = share_.direction == Direction::write;
        if (!visitor.queues) {
            const Part memory = memory_for(share_, piece);
            datatype::copy(writes ? memory.buffer() : place, writes ? place : memory.buffer());
            share_.moved += piece.bytes;
        } else if (writes) {
            visitor.receive.start(*visitor.queues, to_aggregator, place);
        } else {
            visitor.send.start(*visitor.queues, from_aggregator, place);
        }
    }

    void find_coverage() {
        coverage_.reset(low_, high_);
        for (const std::unique_ptr<Visitor>& visitor : visitors_)
            coverage_.add(visitor->piece);
    }

    /// A window without holes is one run, and so one write.
    Task write_window() {
        const DatatypeRef runs = coverage_.runs();
        Count written = 0;
        co_await transfer_as_task(target_, Direction::write, {runs.get(), low_, 0, runs->size()},
                                  {window_.get(), 1, runs.get()}, written);
    }

    FileGroup& group_;
    const Target& target_;
    Share& share_;
    Zone zone_;
    std::vector<std::unique_ptr<Visitor>> visitors_;
    std::unique_ptr<std::byte[]> window_;
    /// The positions that the window holds.
    Count low_ = 0;
    Count high_ = 0;
    Coverage coverage_;
};

/// The exchange itself fails only for want of memory. The others would then wait for ever, so that ends the job.
template <typename Start>
Task or_abort(Start start) {
    try {
        co_await start();
    } catch (const std::exception& error) {
        runtime::Job::current().abort(1, fmt::format("cannot go on with a collective file access: {}", error.what()));
    }
}

Task serve_zone(FileGroup& group, const Target& target, Share& share, Zone zone, std::span<const Plan> plans) {
    Aggregator aggregator(group, target, share, zone);
    co_await aggregator.serve(plans);
}

Task exchange(FileGroup& group, const Target& target, Share& share, std::span<const Plan> plans, Zones zones) {
    // One routine for each zone, so that no aggregator waits for another.
    std::vector<engine::Routine> routines(zones.count());
    for (Count index = 0; index < zones.count(); ++index) {
        const Zone zone = zones[index];
        const int aggregator = zones.aggregator(index);
        if (aggregator != group.rank() && plans[group.rank()].shape.meets(zone.low, zone.high))
            routines[index].start(
                or_abort([&, zone, aggregator] { return visit_zone(group.queues(aggregator), zone, share); }),
                engine::Runner::any_thread);
    }
    for (Count index = 0; index < zones.count(); ++index)
        if (zones.aggregator(index) == group.rank())
            routines[index].start(
                or_abort([&, index] { return serve_zone(group, target, share, zones[index], plans); }),
                engine::Runner::any_thread);
    for (engine::Routine& routine : routines)
        co_await routine;
}

} // namespace

Task transfer_together(FileGroup& group, const Target& target, Share& share) {
    const Plan own{share.region.shape(), share.direction};
    std::vector<Plan> plans;
    co_await group.gather(own, plans);
    if (std::any_of(plans.begin(), plans.end(), [&](const Plan& plan) { return plan.direction != own.direction; }))
        fail(ErrorClass::not_same, "some processes make a collective read where others make a collective write");

    const Shape all = combine(plans);
    if (is_worth_exchanging(target, share.direction, plans, all))
        co_await exchange(group, target, share, plans, Zones(all, target.tuning, group.size()));
    else
        co_await share.trouble.attempt_task(
            [&] { return transfer_as_task(target, share.direction, share.region, share.memory, share.moved); });
}

} // namespace tutti::mpi::io
