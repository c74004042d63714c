#include "base/settings.hpp"
#include "bootstrap/job.hpp"
#include "coll/board.hpp"
#include "coll/tasks.hpp"
#include "engine/endpoint.hpp"

namespace tutti::coll {
namespace {

constinit Count boards_attached = 0;

os::SharedArena& own_arena() {
    return bootstrap::Job::current().own_share().arena();
}

/// The answer is the same in every member.
bool could_share_board(const Domain& domain) {
    return domain.size() > 1 && domain.size() * cache_line <= settings().board_seat_bytes &&
           settings().board_limit > 0 && engine::Endpoint::get().shares_arena(domain.members());
}

Locality own_locality() {
    try {
        return Locality::of(os::current_placement());
    } catch (const Error&) {
        return {}; // Without hwloc, groups follow the ranks.
    }
}

} // namespace

/// Each member may be a group and a cluster of its own.
int Board::counters_for(int size) {
    return 2 + 2 * size;
}

Count Board::header_bytes(int size) {
    return round_up(counters_for(size) * sizeof(Counter) + 2 * (2 * size) * sizeof(Line), 4 * kib);
}

Count Board::total_bytes(int size, const Plan& plan) {
    return header_bytes(size) + 2 * (size + 1) * plan.slab_bytes;
}

Board::Board(const Domain& domain, const Plan& plan)
    : rank_(domain.rank()), size_(domain.size()), plan_(plan),
      memory_(own_arena().map(plan.offset, total_bytes(size_, plan))) {
    counters_ = reinterpret_cast<Counter*>(memory_.data());
    lines_ = reinterpret_cast<Line*>(counters_ + counters_for(size_));
    slabs_ = memory_.data() + header_bytes(size_);
    for (int rank = 0; rank < size_; ++rank)
        if (rank != rank_)
            others_.push_back(&engine::Endpoint::get().peer(domain.members()[rank]));
    ++boards_attached;
}

/// The last member to leave gives the memory back.
Board::~Board() {
    --boards_attached;
    if (is_in_use_ && counters_[0].value.fetch_add(1) + 1 == static_cast<std::uint64_t>(size_))
        own_arena().discard(plan_.offset, memory_.size());
}

Board::Plan Board::make_plan(int size) {
    // In a crowd a step costs a turn of every process, so seats are larger and steps fewer.
    const bool is_crowded = bootstrap::Job::current().is_crowded();
    Plan plan{.slab_bytes = round_up(settings().board_seat_bytes, transport::shm::apart) * (is_crowded ? 2 : 1),
              .is_crowded = is_crowded,
              .has_closer = size > settings().board_flat_ranks};
    try {
        if (boards_attached < settings().board_limit)
            plan.offset = own_arena().allocate(total_bytes(size, plan));
    } catch (const Error&) {
        // Messages serve instead.
    }
    return plan;
}

std::unique_ptr<Board> Board::try_attach(const Domain& domain, const Plan& plan) {
    try {
        return std::unique_ptr<Board>(boards_attached < settings().board_limit ? new Board(domain, plan) : nullptr);
    } catch (const Error&) {
        return nullptr;
    }
}

/// Only here is hwloc loaded: not for a few members, nor in a crowd, where they have no CPUs of their own.
Seating Board::take_seats(Team& team, const Plan& plan) {
    std::vector<Locality> members(team.size());
    if (plan.has_closer && !plan.is_crowded) {
        members[team.rank()] = own_locality();
        engine::run(allgather(team, nullptr, datatype::raw_bytes(members.data(), sizeof(Locality))));
        team.finish();
    }
    return Seating::of(members, team.rank());
}

/// A board pays only for a domain that is used again and again, so short-lived ones never get one.
Board* Board::consider(Team& team) {
    Domain& domain = team.domain();
    domain.context().require_unrevoked();
    if (domain.calls_without_board_++ != settings().board_after_calls || !could_share_board(domain))
        return nullptr;

    Plan plan = team.rank() == 0 ? make_plan(team.size()) : Plan{};
    engine::run(broadcast(team, datatype::raw_bytes(&plan, sizeof plan), 0));
    team.finish();
    if (plan.offset < 0)
        return nullptr;

    const Seating seating = take_seats(team, plan);
    std::unique_ptr<Board> board = try_attach(domain, plan);
    bool all_attached = board != nullptr;
    const Reduction conjunction(datatype::Operation::band, datatype::byte_type());
    engine::run(allreduce(team, nullptr, datatype::raw_bytes(&all_attached, 1), conjunction));
    team.finish();
    if (!all_attached) {
        if (team.rank() == 0)
            own_arena().discard(plan.offset, total_bytes(team.size(), plan));
        return nullptr;
    }
    board->seating_ = seating;
    board->is_in_use_ = true;
    domain.board_ = std::move(board);
    return domain.board_.get();
}

} // namespace tutti::coll
