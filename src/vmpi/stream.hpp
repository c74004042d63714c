#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"

#include <memory>
#include <optional>
#include <span>
#include <vector>

// Streams carry blocks of bytes from writers to a reader, in each writer's order. They need only the engine.
//
// Each end holds `credits` buffers for each other end, and nothing more; on one node they are the same. A writer spends
// a credit on a block, and has it back when the reader is done with that block. Neither end waits to be made, and
// either may be made first. Every call, constructors and destructors too, is made inside an engine::Call, and by one
// thread at a time.
namespace tutti::vmpi {

/// What both ends of a stream must agree on.
struct StreamTerms {
    /// A context id that nothing else between the two uses while the stream is open.
    std::uint64_t id = 0;
    Count block_bytes = 64 * kib;
    int credits = 4;

    /// Throws if they make no sense.
    const StreamTerms& checked() const;
};

/// What a writer does when it has no credit.
enum class WhenFull : std::uint8_t { wait, drop };

class StreamWriter {
public:
    StreamWriter(ProcessName reader, const StreamTerms& terms, WhenFull when_full);
    StreamWriter(StreamWriter&& other) noexcept;
    /// It does not wait. Unless the stream has been closed, the reader never sees its end.
    ~StreamWriter();

    /// The buffer of the next block, to be filled in place; the same one until it is committed. Empty if the block
    /// must be dropped, which is then counted: there is no credit and the writer chose so, or the reader has died.
    std::span<std::byte> reserve();
    /// Sends the first `bytes` of the reserved buffer, and does not wait.
    void commit(Count bytes);
    /// Reserves, copies and commits. False if the block was dropped.
    bool write(std::span<const std::byte> block);
    /// Ends the stream. It waits until the blocks are in the reader's buffers, but not until they have been read.
    void close();

    /// Whether reserve() would give a buffer at once. It only looks, so a wait may ask it.
    bool has_credit() const;
    bool has_reader_died() const;
    Count dropped() const;

private:
    struct State;

    /// The next block's own buffer, or nothing if the block is dropped.
    std::span<std::byte> claim_buffer();

    std::unique_ptr<State> state_;
};

class StreamReader {
public:
    struct Block {
        /// An index into the constructor's list.
        int writer = 0;
        /// Aligned for any type, and valid until the block is released.
        std::span<const std::byte> data;
    };

    /// A writer is open until all that it has sent has been taken.
    enum class WriterState : std::uint8_t { open, closed, died };

    /// The writers must differ.
    StreamReader(const std::vector<ProcessName>& writers, const StreamTerms& terms);
    StreamReader(StreamReader&& other) noexcept;
    /// It does not wait. Unless the stream has been closed, its writers may wait for ever.
    ~StreamReader();

    /// Releases the last block, and waits for one from any writer; they take turns. Nothing once no writer is open.
    std::optional<Block> next();
    /// The same, but it gives nothing rather than wait.
    std::optional<Block> try_next();
    /// Gives the last block's credit back before the next block is asked for.
    void release();
    /// Discards blocks until no writer is open, and waits until the writers need nothing more of this process.
    void close();

    /// Whether next() would return at once. It only looks, so a wait may ask it.
    bool is_ready() const;
    /// Whether no writer is open.
    bool has_ended() const;
    /// Only a job that goes on after it has lost a rank can see a writer die.
    WriterState state_of(int writer) const;
    /// How many blocks a writer has dropped. It is 0 until the writer has closed.
    Count dropped_by(int writer) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace tutti::vmpi
