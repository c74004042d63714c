#include "engine/progress/awaiting.hpp"
#include "engine/progress/wait.hpp"
#include "vmpi/stream_protocol.hpp"

#include <deque>

namespace tutti::vmpi {
namespace {

using WriterState = StreamReader::WriterState;

/// The reader's side of one writer. It answers the writer's end from progress, whatever call the reader is in.
class Source final : private engine::Observer, private engine::DeferredTask {
public:
    Source(ProcessName writer, const StreamTerms& terms) : link_(StreamLink::End::reader, writer, terms) {}

    void open(int credits) {
        while (posted_ < credits)
            post();
        engine::Receive& end = link_.parting().receive;
        end.observe(*this);
        end.start(link_.queues(), end_tag, {&totals_, sizeof totals_});
    }

    ProcessName writer() const { return link_.other(); }
    Count dropped() const { return is_answered_ ? totals_.dropped : 0; }
    bool has_block() const { return taken_ < posted_ && has_message(link_.slot_of(taken_).receive); }
    bool is_settled() const { return link_.are_sends_done() || link_.has_other_died(); }

    WriterState state() const {
        if (is_answered_ && taken_ == totals_.sent)
            return WriterState::closed;
        return link_.has_other_died() && !has_block() ? WriterState::died : WriterState::open;
    }

    std::span<const std::byte> take() try { return link_.block_in(link_.slot_of(taken_++)); } catch (const Error&) {
        release();
        throw;
    }

    void release() {
        if (link_.has_other_died())
            return;
        engine::Send& credit = link_.slot_of(posted_).send;
        if (!is_answered_ || posted_ < totals_.sent)
            post();
        engine::wait_until([&] { return credit.is_done() || link_.has_other_died(); });
        if (!is_answered_ && credit.is_done())
            credit.start(link_.queues(), credit_tag, {});
    }

    bool try_retire() {
        if (is_answered_ || link_.has_other_died())
            link_.discard_shared_buffers();
        return link_.try_retire() && !is_scheduled_;
    }

private:
    void post() {
        StreamSlot& slot = link_.slot_of(posted_++);
        slot.receive.start(link_.queues(), block_tag, link_.message_of(slot, link_.block_bytes()));
    }

    void finished() override {
        is_scheduled_ = has_message(link_.parting().receive);
        if (is_scheduled_)
            engine::schedule(*this);
    }

    void run() override {
        is_scheduled_ = false;
        is_answered_ = true;
        // A spare receive would take a block of the next stream that has this id.
        while (posted_ > std::max(totals_.sent, taken_))
            link_.slot_of(--posted_).receive.cancel();
        link_.parting().send.start(link_.queues(), farewell_tag, {});
    }

    StreamLink link_;
    StreamTotals totals_;
    /// How many blocks have had a receive, and how many the program has had.
    Count posted_ = 0;
    Count taken_ = 0;
    bool is_scheduled_ = false;
    bool is_answered_ = false;
};

bool is_open(const Source& source) {
    return source.state() == WriterState::open;
}

} // namespace

struct StreamReader::State {
    std::optional<Block> take() {
        for (std::size_t tried = 0; tried < sources.size(); ++tried) {
            const std::size_t writer = turn;
            turn = (turn + 1) % sources.size();
            Source& source = sources[writer];
            if (source.has_block()) {
                const Block block{static_cast<int>(writer), source.take()};
                lender = &source;
                return block;
            }
        }
        return {};
    }

    engine::WaitDetail wait_detail() const {
        constexpr int most_named = 4;
        std::string ranks;
        int open = 0;
        for (const Source& source : sources)
            if (is_open(source) && open++ < most_named)
                ranks += fmt::format("{}{}", ranks.empty() ? "" : ", ", source.writer().rank);
        if (open > most_named)
            ranks += fmt::format(" and {} more", open - most_named);
        return {fmt::format("a stream from rank{} {}: no block and no end", open > 1 ? "s" : "", ranks)};
    }

    std::deque<Source> sources;
    std::size_t turn = 0;
    /// Whose block the program holds.
    Source* lender = nullptr;
};

StreamReader::StreamReader(const std::vector<ProcessName>& writers, const StreamTerms& terms)
    : state_(std::make_unique<State>()) {
    terms.checked();
    // Whatever can fail comes before the first receive.
    for (const ProcessName writer : writers)
        state_->sources.emplace_back(writer, terms);
    for (Source& source : state_->sources)
        source.open(terms.credits);
}

StreamReader::StreamReader(StreamReader&& other) noexcept = default;

StreamReader::~StreamReader() {
    if (!state_)
        return;
    bool is_retired = true;
    for (Source& source : state_->sources)
        is_retired &= source.try_retire();
    if (!is_retired)
        std::ignore = state_.release();
}

std::optional<StreamReader::Block> StreamReader::next() {
    const engine::Awaiting awaiting([&] { return state_->wait_detail(); });
    release();
    for (;;) {
        if (const std::optional<Block> block = state_->take(); block || has_ended())
            return block;
        engine::wait_until([&] { return is_ready(); });
    }
}

std::optional<StreamReader::Block> StreamReader::try_next() {
    release();
    if (!is_ready())
        engine::poll();
    return state_->take();
}

void StreamReader::release() {
    if (state_->lender)
        std::exchange(state_->lender, nullptr)->release();
}

void StreamReader::close() {
    while (next()) {
    }
    engine::wait_until([&] { return std::ranges::all_of(state_->sources, &Source::is_settled); });
    if (std::ranges::none_of(state_->sources, [](const Source& source) { return source.state() == WriterState::died; }))
        engine::finish_transfers();
}

bool StreamReader::is_ready() const {
    return std::ranges::any_of(state_->sources, &Source::has_block) || has_ended();
}

bool StreamReader::has_ended() const {
    return std::ranges::none_of(state_->sources, is_open);
}

WriterState StreamReader::state_of(int writer) const {
    return state_->sources.at(static_cast<std::size_t>(writer)).state();
}

Count StreamReader::dropped_by(int writer) const {
    return state_->sources.at(static_cast<std::size_t>(writer)).dropped();
}

} // namespace tutti::vmpi
