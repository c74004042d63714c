#include "coll/blocks.hpp"
#include "coll/node/steps.hpp"
#include "engine/protocol/payload.hpp"

namespace tutti::coll {
namespace {

void put(const Buffer& from, Count offset, Count length, std::byte* to) {
    engine::Payload(from).export_to(offset, std::span(to, length));
}

void take(const std::byte* from, Count length, const Buffer& to, Count offset) {
    engine::Payload(to).write(offset, std::span(from, length));
}

/// The base of an algorithm that takes a step for each piece of `bytes`, and one if there are none.
struct Pieces {
    Pieces(NodeSegment& segment, Team& team, Count bytes, Count most)
        : segment(segment), team(team), bytes(bytes), most(most),
          count(bytes <= most ? 1 : divide_rounding_up(bytes, most)) {}

    Count offset(Count step) const { return step * most; }
    Count length(Count step) const { return std::min(most, bytes - offset(step)); }
    void copy_own(const Buffer& from, const Buffer& to, Count step) const {
        if (from.is_contiguous() && to.is_contiguous() && from.data() != to.data())
            copy_bytes(to.data() + offset(step), from.data() + offset(step), length(step));
        else if (step == 0)
            datatype::copy(from, to);
    }

    NodeSegment& segment;
    Team& team;
    Count bytes;
    Count most;
    Count count;
};

struct EmptyStep {
    static constexpr Count count = 1;
    void write(Count /*step*/) const {}
    void read(Count /*step*/) const {}
};

/// The root writes one piece while all the others read the last.
struct BroadcastInPieces : Pieces {
    void write(Count step) const {
        if (team.rank() == root)
            put(data, offset(step), length(step), segment.next_data(root, length(step)));
    }
    void read(Count step) const {
        if (team.rank() != root)
            take(segment.data(root, length(step)), length(step), data, offset(step));
    }

    Buffer data;
    int root;
};

/// Each block is written once and read by all.
struct AllgatherInPieces : Pieces {
    void write(Count step) const { put(own, offset(step), length(step), segment.next_data(team.rank(), length(step))); }
    void overlap(Count step) const { copy_own(own, blocks[team.rank()], step); }
    void read(Count step) const {
        for (int distance = 1; distance < team.size(); ++distance) {
            const int from = team.ahead(distance);
            take(segment.data(from, length(step)), length(step), blocks[from], offset(step));
        }
    }

    Buffer own;
    Blocks blocks;
};

/// The last to arrive lays the blocks side by side, so that each member reads a few lines and not one from every other.
struct AllgatherThroughLast : Pieces {
    std::byte* all() const { return segment.closing_data(); }

    void write(Count /*step*/) const { put(own, 0, bytes, segment.next_data(team.rank(), bytes)); }
    void close() const {
        for (int rank = 0; rank < team.size(); ++rank)
            copy_bytes(all() + rank * bytes, segment.data(rank, bytes), bytes);
    }
    void read(Count /*step*/) const { take(all(), team.size() * bytes, first.slice(0, team.size() * first.count), 0); }

    Buffer own;
    Buffer first;
};

/// Each cell holds a piece for each other member, the nearest ahead first. A piece is written out before its place is
/// overwritten, so this works in place too.
struct AlltoallInPieces : Pieces {
    int others() const { return team.size() - 1; }

    void write(Count step) const {
        const Count each = length(step);
        std::byte* const cell = segment.next_data(team.rank(), others() * each);
        for (int slot = 0; slot < others(); ++slot)
            put(outgoing[team.ahead(slot + 1)], offset(step), each, cell + slot * each);
    }
    void overlap(Count step) const { copy_own(outgoing[team.rank()], incoming[team.rank()], step); }
    void read(Count step) const {
        const Count each = length(step);
        for (int slot = 0; slot < others(); ++slot) {
            const int from = team.behind(slot + 1);
            take(segment.data(from, others() * each) + slot * each, each, incoming[from], offset(step));
        }
    }

    Blocks outgoing;
    Blocks incoming;
};

/// A member whose own two sizes differ takes one step, with a size that tells the others that something is wrong.
[[gnu::cold]] engine::Task refuse_sizes(NodeSegment& segment, Team& team, const Buffer& send, const Buffer& receive) {
    team.copy(send, receive);
    return barrier(segment, team);
}

} // namespace

engine::Task barrier(NodeSegment& segment, Team& team) {
    return take_steps(segment, team, EmptyStep{});
}

engine::Task broadcast(NodeSegment& segment, Team& team, const Buffer& data, int root) {
    const Count piece = segment.is_oversubscribed() ? segment.cell_bytes() : segment.cell_bytes() / 4;
    return take_steps(segment, team, BroadcastInPieces{{segment, team, data.bytes(), piece}, data, root});
}

engine::Task allgather(NodeSegment& segment, Team& team, const Buffer* send, const Buffer& receive) {
    if (send && send->bytes() != receive.bytes()) [[unlikely]]
        return refuse_sizes(segment, team, *send, receive);
    const Blocks blocks(receive);
    const Buffer own = send ? *send : blocks[team.rank()];
    const Pieces pieces(segment, team, own.bytes(), segment.cell_bytes());
    if (segment.counts_arrivals() && own.bytes() <= cache_line / 2)
        return take_steps(segment, team, AllgatherThroughLast{pieces, own, receive});
    return take_steps(segment, team, AllgatherInPieces{pieces, own, blocks});
}

engine::Task alltoall(NodeSegment& segment, Team& team, const Buffer* send, const Buffer& receive) {
    if (send && send->bytes() != receive.bytes()) [[unlikely]]
        return refuse_sizes(segment, team, *send, receive);
    const Pieces pieces(segment, team, receive.bytes(), segment.cell_bytes() / (team.size() - 1) & -cache_line);
    return take_steps(segment, team, AlltoallInPieces{pieces, send ? *send : receive, receive});
}

} // namespace tutti::coll
