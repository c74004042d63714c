#pragma once

#include "coll/seating.hpp"
#include "coll/team.hpp"
#include "engine/peer.hpp"
#include "os/shared_arena.hpp"

#include <atomic>

namespace tutti::coll {

/// Shared memory on which the members of a domain, all on one node, make blocking collectives with no messages.
///
/// Work goes in steps. In each, every member fills its seat, arrives, waits for all the others, and reads their seats.
/// Odd and even steps use different seats: a member can be at most one step ahead of a reader, so none is overwritten
/// early. Among a few members each watches all the others. Among more, they count themselves in, up the tree of a
/// Seating; the last one closes the step in a seat of its own, and tells each group on a line that it alone watches.
class Board {
public:
    /// The domain's board, or null. Collective: every member asks in the same calls, one of which sets it up.
    static Board* of(Team& team) {
        Board* board = team.domain().board_.get();
        return board ? board : consider(team);
    }
    Board(const Board&) = delete;
    Board& operator=(const Board&) = delete;
    ~Board();

    /// The most that a seat holds.
    Count seat_bytes() const { return plan_.slab_bytes; }
    bool is_crowded() const { return plan_.is_crowded; }
    bool has_closer() const { return plan_.has_closer; }
    /// The number of the closer's seat.
    int closer() const { return size_; }

    /// Where to write `bytes` for the step that this member arrives at, or closes, next.
    std::byte* next_data(int seat, Count bytes) const { return data_at(step_ + 1, seat, bytes); }
    /// What was written for the latest step.
    std::byte* data(int seat, Count bytes) const { return data_at(step_, seat, bytes); }

    /// Publishes this member's seat. True for the last to arrive, if there is a closer and all agree on the call: it
    /// may read every seat, and fill data(closer()), before it calls wait().
    bool arrive(const Team& team) {
        publish(rank_, team, ++step_);
        return plan_.has_closer && count_in(team);
    }
    /// Returns once all have arrived. Throws, in every member, if they are not in the same call.
    void wait(Team& team);
    void meet(Team& team) {
        arrive(team);
        wait(team);
    }

private:
    /// The first member's choices, which hold for all.
    struct Plan {
        Count offset = -1;
        Count slab_bytes = 0;
        bool is_crowded = false;
        bool has_closer = false;
    };

    /// The flag, the call and small data travel as one cache line.
    struct alignas(transport::shm::apart) Line {
        static constexpr Count capacity = 48;

        std::atomic<std::uint32_t> step;
        /// The operation's tag above its digest.
        std::uint32_t call;
        Count bytes;
        std::array<std::byte, capacity> data;
    };

    struct alignas(transport::shm::apart) Counter {
        std::atomic<std::uint64_t> value;
    };

    Board(const Domain& domain, const Plan& plan);
    static Board* consider(Team& team);
    static Plan make_plan(int size);
    static std::unique_ptr<Board> try_attach(const Domain& domain, const Plan& plan);
    static Seating take_seats(Team& team, const Plan& plan);
    static int counters_for(int size);
    static Count header_bytes(int size);
    static Count total_bytes(int size, const Plan& plan);

    static std::uint32_t call_of(const Team& team) {
        return static_cast<std::uint32_t>(team.tag()) << 16 | team.digest();
    }
    Line& line_at(std::uint32_t step, int seat) const { return lines_[2 * seat + step % 2]; }
    std::byte* data_at(std::uint32_t step, int seat, Count bytes) const {
        if (bytes <= Line::capacity)
            return line_at(step, seat).data.data();
        // A pair swap their seats, since a core overwrites lines sooner if it was the last to read them.
        if (size_ == 2 && seat < 2)
            seat ^= static_cast<int>(step / 2 % 2);
        return slabs_ + (2 * seat + step % 2) * plan_.slab_bytes;
    }

    void publish(int seat, const Team& team, std::uint32_t step) const {
        Line& line = line_at(step, seat);
        line.call = call_of(team);
        line.bytes = team.purpose().bytes;
        // Release: whoever sees the step sees the seat, and this member has finished reading the step before.
        line.step.store(step, std::memory_order_release);
    }
    bool has_arrived(int seat) const { return line_at(step_, seat).step.load(std::memory_order_acquire) == step_; }
    bool agrees(int seat, const Team& team) const {
        const Line& line = line_at(step_, seat);
        return line.call == call_of(team) && line.bytes == team.purpose().bytes;
    }

    /// Lines from the closer's on carry its verdict. In a crowd nobody polls, so one serves all.
    int verdict_lines() const { return plan_.is_crowded ? 1 : seating_.groups; }
    int own_verdict() const { return closer() + (plan_.is_crowded ? 0 : seating_.group); }

    bool count_in(const Team& team);
    void await_seat(int seat, Team& team) const;
    void await_seat_patiently(int seat, Team& team) const;
    void wake_members() const;
    [[gnu::cold]] void report_disagreement(Team& team) const;

    std::uint32_t step_ = 0;
    int rank_;
    int size_;
    bool is_in_use_ = false;
    bool is_closing_ = false;
    bool is_unanimous_ = false;
    Plan plan_;
    Seating seating_;
    Line* lines_;
    std::byte* slabs_;
    /// How many have left for good, how many have arrived, and then how many of each group and of each cluster in turn.
    Counter* counters_;
    std::vector<engine::Peer*> others_;
    os::Mapping memory_;
};

// The collectives on a board. Each gives the same bits as its counterpart in tasks.hpp.
void broadcast(Board& board, Team& team, const Buffer& data, int root);
void allgather(Board& board, Team& team, const Buffer* send, const Buffer& receive);
void alltoall(Board& board, Team& team, const Buffer* send, const Buffer& receive);

inline constexpr int everyone = -1;
/// Whether a seat has room for an element from each member.
bool can_reduce(const Board& board, const Team& team, const datatype::Datatype& type);
/// `root` may be `everyone`.
void reduce(Board& board, Team& team, const Buffer& send, const Buffer& receive, const Reduction& reduction, int root);

} // namespace tutti::coll
