// Runs that lie close together are sieved: one call moves them with the gaps between them. A sieved write puts the
// gaps back as it found them, under an exclusive lock. Every other write holds a shared lock, so none can come between.
#include "mpi/io/independent.hpp"

#include "datatype/cursor.hpp"
#include "engine/call.hpp"

#include <algorithm>

namespace tutti::mpi::io {
namespace {

/// Scattered memory passes through a stage of this size.
constexpr Count stage_bytes = mib;
/// A sieved write moves each byte of its span twice, and so pays only at this distance or less.
constexpr Count local_sieve_write_distance = 8 * kib;

class Transfer {
public:
    Transfer(const Target& target, Direction direction, const Shape& whole)
        : storage_(target.storage), tuning_(target.tuning), writes_(direction == Direction::write),
          locks_(writes_ && !target.is_atomic && (tuning_.is_local || tuning_.sieve_write == Choice::enable)),
          may_sieve_(may_sieve(target, whole)) {}

    /// `data` is the packed form of the region. Gives the bytes moved.
    Count move(Region region, std::byte* data) {
        if (!may_sieve_)
            return move_runs(region, data);
        const Count sieve_bytes = writes_ ? tuning_.write_sieve_bytes : tuning_.read_sieve_bytes;
        Count done = 0;
        while (region.bytes > 0) {
            const Count start = region.position();
            const Region piece = region.before(start + std::min(sieve_bytes, datatype::unbounded - start));
            const Count moved = move_piece(piece, data + done);
            done += moved;
            if (moved < piece.bytes)
                break;
            region = region.after(moved);
        }
        return done;
    }

private:
    bool may_sieve(const Target& target, const Shape& whole) const {
        const bool is_safe = !writes_ || (storage_.is_readable() && (locks_ || target.is_atomic));
        return is_safe && whole.order == RunOrder::ascending && is_worth_sieving(whole.bytes, whole.runs);
    }

    bool is_worth_sieving(Count bytes, Count runs) const {
        const Choice choice = writes_ ? tuning_.sieve_write : tuning_.sieve_read;
        if (choice != Choice::automatic)
            return choice == Choice::enable && runs > 1;
        const Count sparse_write = tuning_.is_local ? local_sieve_write_distance : tuning_.sparse_write;
        return runs > 2 && bytes / runs < (writes_ ? sparse_write : tuning_.sparse_read);
    }

    Count move_piece(const Region& piece, std::byte* data) {
        const Shape shape = piece.shape();
        if (!is_worth_sieving(shape.span(), shape.runs))
            return move_runs(piece, data);
        if (shape.span() > sieve_size_) {
            sieve_size_ = std::max(shape.span(), 2 * sieve_size_);
            sieve_ = std::make_unique_for_overwrite<std::byte[]>(sieve_size_);
        }
        const std::span sieve(sieve_.get(), shape.span());
        std::byte* const base = datatype::displace(sieve.data(), piece.origin - shape.low);
        if (!writes_) {
            const Count found = piece.before(shape.low + storage_.read(shape.low, sieve)).bytes;
            datatype::pack(*piece.type, base, piece.skip, std::span(data, found));
            return found;
        }
        std::optional<RangeLock> lock;
        if (locks_ && !lock.emplace(storage_, shape.low, shape.high, RangeLock::Kind::exclusive).is_held())
            return move_each_run(piece, data);
        std::fill(sieve.begin() + storage_.read(shape.low, sieve), sieve.end(), std::byte{});
        datatype::unpack(*piece.type, base, piece.skip, std::span(data, piece.bytes));
        storage_.write(shape.low, sieve);
        return piece.bytes;
    }

    Count move_runs(const Region& region, std::byte* data) {
        std::optional<RangeLock> lock;
        if (locks_) {
            const Shape shape = region.shape();
            lock.emplace(storage_, shape.low, shape.high, RangeLock::Kind::shared);
        }
        return move_each_run(region, data);
    }

    Count move_each_run(const Region& region, std::byte* data) {
        Count done = 0;
        bool is_at_end = false;
        datatype::for_each_run(*region.type, region.skip, region.bytes, [&](Count displacement, Count length) {
            const std::span run(data + done, length);
            if (writes_) {
                storage_.write(region.origin + displacement, run);
                done += length;
            } else if (!is_at_end) {
                const Count found = storage_.read(region.origin + displacement, run);
                done += found;
                is_at_end = found < length;
            }
        });
        return done;
    }

    Storage& storage_;
    const Tuning& tuning_;
    bool writes_;
    /// Whether each step takes its own lock.
    bool locks_;
    bool may_sieve_;
    std::unique_ptr<std::byte[]> sieve_;
    Count sieve_size_ = 0;
};

Count move_in_stages(Transfer& transfer, Direction direction, const Region& region, const Buffer& memory) {
    const auto stage = std::make_unique_for_overwrite<std::byte[]>(std::min(region.bytes, stage_bytes));
    datatype::Cursor cursor(*memory.type, 0);
    Count done = 0;
    while (done < region.bytes) {
        const Count bytes = std::min(region.bytes - done, stage_bytes);
        if (direction == Direction::write)
            cursor.pack(memory.base, std::span(stage.get(), bytes));
        const Count moved = transfer.move(region.after(done).first(bytes), stage.get());
        if (direction == Direction::read)
            cursor.unpack(memory.base, std::span(stage.get(), moved));
        done += moved;
        if (moved < bytes)
            break;
    }
    return done;
}

} // namespace

Count transfer_alone(const Target& target, Direction direction, const Region& region, const Buffer& memory) {
    if (region.bytes == 0)
        return 0;
    const engine::Unlocked unlocked;
    const Shape shape = region.shape();
    std::optional<RangeLock> whole;
    if (target.is_atomic) {
        const auto kind = direction == Direction::write ? RangeLock::Kind::exclusive : RangeLock::Kind::shared;
        whole.emplace(target.storage, shape.low, shape.high, kind).require();
    }
    Transfer transfer(target, direction, shape);
    return memory.is_contiguous() ? transfer.move(region, memory.data())
                                  : move_in_stages(transfer, direction, region, memory);
}

} // namespace tutti::mpi::io
