#include "base/copy_bytes.hpp"
#include "engine/progress/awaiting.hpp"
#include "engine/progress/wait.hpp"
#include "os/cpu/cache.hpp"
#include "vmpi/block_stores.hpp"
#include "vmpi/stream_protocol.hpp"

namespace tutti::vmpi {

struct StreamWriter::State {
    struct alignas(cache_line) Line {
        std::array<std::byte, cache_line> bytes;
    };

    State(ProcessName reader, const StreamTerms& terms, WhenFull when_full)
        : link(StreamLink::End::writer, reader, terms), stores(terms), when_full(when_full) {}

    /// Waits for the reader, or for its death.
    template <typename Condition>
    void await(const char* what, Condition condition) const {
        const engine::Awaiting awaiting(
            [&] { return engine::WaitDetail{fmt::format("a stream to rank {}: {}", link.other().rank, what)}; });
        engine::wait_until([&] { return condition() || link.has_other_died(); });
    }

    bool bypasses_cache() const { return link.is_shared() && stores.bypass_cache(); }
    void send(Count bytes);

    StreamLink link;
    BlockStores stores;
    /// What the program fills in place while stores go past the cache. It is made on first need.
    std::vector<Line> stage;
    StreamTotals totals;
    WhenFull when_full;
    bool is_reserved = false;
    bool is_closed = false;
};

StreamWriter::StreamWriter(ProcessName reader, const StreamTerms& terms, WhenFull when_full)
    : state_(std::make_unique<State>(reader, terms, when_full)) {}

StreamWriter::StreamWriter(StreamWriter&& other) noexcept = default;

StreamWriter::~StreamWriter() {
    if (!state_)
        return;
    if (state_->totals.sent == 0 || has_reader_died())
        state_->link.discard_shared_buffers();
    if (!state_->link.try_retire())
        std::ignore = state_.release();
}

void StreamWriter::State::send(Count bytes) {
    StreamSlot& slot = link.slot_of(totals.sent++);
    is_reserved = false;
    slot.send.start(link.queues(), block_tag, link.message_of(slot, bytes));
    slot.receive.start(link.queues(), credit_tag, {});
    stores.count_block(bytes);
    // A writer may make no other call for long, and earlier blocks may be waiting to be pushed.
    if (!slot.send.is_done())
        engine::progress();
    slot.send.overlap();
}

std::span<std::byte> StreamWriter::claim_buffer() {
    State& state = *state_;
    if (state.is_closed)
        fail(ErrorClass::arg, "the stream has been closed");
    if (!has_credit()) {
        if (state.when_full == WhenFull::wait)
            state.await("no credit for another block", [&] { return has_credit(); });
        else
            engine::progress();
    }
    state.is_reserved = has_credit();
    if (state.is_reserved)
        return state.link.slot_of(state.totals.sent).buffer;
    ++state.totals.dropped;
    return {};
}

std::span<std::byte> StreamWriter::reserve() {
    const std::span buffer = claim_buffer();
    if (buffer.empty() || !state_->bypasses_cache())
        return buffer;
    state_->stage.resize(static_cast<std::size_t>(divide_rounding_up(std::ssize(buffer), cache_line)));
    return std::as_writable_bytes(std::span(state_->stage)).first(buffer.size());
}

void StreamWriter::commit(Count bytes) {
    State& state = *state_;
    if (!state.is_reserved)
        fail(ErrorClass::arg, "no block of the stream has been reserved");
    if (bytes < 0 || bytes > state.link.block_bytes())
        fail(ErrorClass::count, "the stream's blocks hold at most {} bytes, not {}", state.link.block_bytes(), bytes);
    if (state.bypasses_cache())
        os::copy_past_cache(state.link.slot_of(state.totals.sent).buffer.data(),
                            std::as_bytes(std::span(state.stage)).first(static_cast<std::size_t>(bytes)));
    state.send(bytes);
}

bool StreamWriter::write(std::span<const std::byte> block) {
    if (const Count room = state_->link.block_bytes(); std::cmp_greater(block.size(), room))
        fail(ErrorClass::count, "the stream's blocks hold at most {} bytes, not {}", room, block.size());
    const std::span buffer = claim_buffer();
    if (buffer.empty())
        return false;
    if (state_->bypasses_cache() && !block.empty())
        os::copy_past_cache(buffer.data(), block);
    else
        copy_bytes(buffer.data(), block.data(), block.size());
    state_->send(std::ssize(block));
    return true;
}

void StreamWriter::close() {
    State& state = *state_;
    state.is_reserved = false;
    if (std::exchange(state.is_closed, true) || has_reader_died())
        return;
    StreamSlot& parting = state.link.parting();
    parting.receive.start(state.link.queues(), farewell_tag, {});
    parting.send.start(state.link.queues(), end_tag, {&state.totals, sizeof state.totals});
    state.await("its end has not been taken", [&] { return parting.is_idle() && state.link.are_sends_done(); });
    state.link.try_retire();
    if (!has_reader_died())
        engine::finish_transfers();
}

bool StreamWriter::has_credit() const {
    return state_->link.slot_of(state_->totals.sent).is_idle() && !has_reader_died();
}

bool StreamWriter::has_reader_died() const {
    return state_->link.has_other_died();
}

Count StreamWriter::dropped() const {
    return state_->totals.dropped;
}

} // namespace tutti::vmpi
