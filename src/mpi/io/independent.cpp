// Runs that lie close together are sieved. A read fetches them in one call, with the gaps between them. A write must
// leave the gaps alone, since anything may be writing there, so it goes through a mapping, and only on a local file.
#include "mpi/io/independent.hpp"

#include "datatype/cursor.hpp"
#include "engine/progress/call.hpp"
#include "mpi/io/storage/mapped_write.hpp"

#include <algorithm>

namespace tutti::mpi::io {
namespace {

/// Scattered memory passes through a stage of this size.
constexpr Count stage_bytes = mib;
/// A mapping costs a fault for each page, and so pays only where a page has several runs.
constexpr Count sieve_write_distance = kib;
/// No client writes back more than this for the sake of one byte.
constexpr Count largest_page = 64 * kib;

class Transfer {
public:
    Transfer(const Target& target, Route route, Direction direction, const Shape& whole)
        : storage_(target.storage), tuning_(target.tuning), route_(route), writes_(direction == Direction::write),
          may_sieve_(whole.order == RunOrder::ascending && is_worth_sieving(whole.bytes, whole.runs)) {}

    /// `data` is the packed form of the region. Gives the bytes moved.
    Count move(FileRange region, std::byte* data) {
        if (!may_sieve_)
            return move_runs(region, data);
        const Count sieve_bytes = writes_ ? tuning_.write_sieve_bytes : tuning_.read_sieve_bytes;
        Count done = 0;
        while (region.bytes > 0) {
            const Count start = region.position();
            const FileRange piece = region.before(start + std::min(sieve_bytes, datatype::unbounded - start));
            const Count moved = move_piece(piece, data + done);
            done += moved;
            if (moved < piece.bytes)
                break;
            region = region.after(moved);
        }
        return done;
    }

private:
    bool is_worth_sieving(Count bytes, Count runs) const {
        const Choice choice = writes_ ? tuning_.sieve_write : tuning_.sieve_read;
        if (choice != Choice::automatic)
            return choice == Choice::enable && runs > 1;
        return runs > 2 && bytes / runs < (writes_ ? sieve_write_distance : tuning_.sparse_read);
    }

    Count move_piece(const FileRange& piece, std::byte* data) {
        const Shape shape = piece.shape();
        if (!is_worth_sieving(shape.span(), shape.runs))
            return move_runs(piece, data);
        if (writes_)
            return write_mapped(storage_, piece, data) ? piece.bytes : move_runs(piece, data);
        if (shape.span() > sieve_size_) {
            sieve_size_ = std::max(shape.span(), 2 * sieve_size_);
            sieve_ = std::make_unique_for_overwrite<std::byte[]>(sieve_size_);
        }
        const std::span sieve(sieve_.get(), shape.span());
        std::byte* const base = datatype::displace(sieve.data(), piece.origin - shape.low);
        const Count found = piece.before(shape.low + storage_.read(route_, shape.low, sieve)).bytes;
        datatype::pack(*piece.type, base, piece.skip, std::span(data, found));
        return found;
    }

    Count move_runs(const FileRange& region, std::byte* data) {
        Count done = 0;
        bool is_at_end = false;
        datatype::for_each_run(*region.type, region.skip, region.bytes, [&](Count displacement, Count length) {
            const std::span run(data + done, length);
            if (writes_) {
                storage_.write(route_, region.origin + displacement, run);
                done += length;
            } else if (!is_at_end) {
                const Count found = storage_.read(route_, region.origin + displacement, run);
                done += found;
                is_at_end = found < length;
            }
        });
        return done;
    }

    Storage& storage_;
    const Tuning& tuning_;
    Route route_;
    bool writes_;
    bool may_sieve_;
    std::unique_ptr<std::byte[]> sieve_;
    Count sieve_size_ = 0;
};

Count move_in_stages(Transfer& transfer, Direction direction, const FileRange& region, const Buffer& memory) {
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

Count move_on_route(const Target& target, Route route, Direction direction, const FileRange& region,
                    const Buffer& memory) {
    const bool writes = direction == Direction::write;
    const Shape shape = region.shape();
    if (writes)
        target.storage.require_room(shape.high);

    std::optional<RangeLock> lock;
    if (route == Route::write_through) {
        const Count high = round_up(std::min(shape.high, datatype::unbounded - largest_page), largest_page);
        lock.emplace(target.locks, route, LockedRange{shape.low - shape.low % largest_page, high, writes});
        target.storage.drop_cache();
    } else if (target.is_atomic) {
        lock.emplace(target.locks, route, LockedRange{shape.low, shape.high, writes});
    }
    Transfer transfer(target, route, direction, shape);
    const Count moved = memory.is_contiguous() ? transfer.move(region, memory.data())
                                               : move_in_stages(transfer, direction, region, memory);
    if (writes && route == Route::write_through)
        target.storage.sync();
    return moved;
}

} // namespace

Count transfer_alone(const Target& target, Direction direction, const FileRange& region, const Buffer& memory) {
    if (region.bytes == 0)
        return 0;
    const engine::Unlocked unlocked;
    try {
        return move_on_route(target, target.storage.route(), direction, region, memory);
    } catch (const DirectRefused&) {
        return move_on_route(target, Route::write_through, direction, region, memory);
    }
}

engine::Task transfer_as_task(const Target& target, Direction direction, FileRange region, Buffer memory,
                              Count& moved) {
    // The page cache takes less than this in the time that a thread takes to start.
    constexpr Count least_slow_bytes = 256 * kib;
    const auto transfer = [&] { moved = transfer_alone(target, direction, region, memory); };
    if (target.thread && region.bytes > 0 &&
        (target.thread->is_busy() || !target.storage.is_local() || target.is_atomic ||
         region.bytes >= least_slow_bytes))
        co_await target.thread->run(transfer);
    else
        transfer();
}

} // namespace tutti::mpi::io
