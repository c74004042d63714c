#include "mpi/check/notes.hpp"

#include "base/immortal.hpp"
#include "base/wire.hpp"
#include "engine/match/context.hpp"

#include <map>
#include <set>

namespace tutti::mpi::check {
namespace {

constexpr engine::ContextId notes_context = mix(0, 0x636865636b);

/// A packet's tag. A note is any number of pieces, and then a last one that says what it is.
enum class Part : int { piece, description, contribution, accesses };

/// Goes as whole packets even to a congested receiver, which would otherwise have to ask for it.
class Note final : public engine::Outgoing {
public:
    Note(Part kind, std::string bytes) : kind_(kind), bytes_(std::move(bytes)) {}

    bool try_flush(engine::Peer& peer) override {
        const engine::Payload payload(bytes_.data(), std::ssize(bytes_));
        while (sent_ < payload.size()) {
            const Count bytes = std::min(payload.size() - sent_, peer.fragment_bytes());
            const Part part = sent_ + bytes < payload.size() ? Part::piece : kind_;
            if (!peer.try_send({notes_context, static_cast<int>(part)}, payload, sent_, bytes))
                return false;
            sent_ += bytes;
        }
        return true;
    }
    void flushed() override { delete this; }

private:
    Part kind_;
    std::string bytes_;
    Count sent_ = 0;
};

struct Notebook {
    std::map<std::tuple<const char*, const void*, Pattern>, std::uint16_t> numbers;
    std::set<std::pair<ProcessName, std::uint16_t>> told;
    std::map<ProcessName, std::string> unfinished;
    std::map<std::pair<ProcessName, std::uint16_t>, Description> heard;
    std::vector<std::pair<ProcessName, Contribution>> contributions;
    std::map<std::uint64_t, std::vector<std::pair<ProcessName, EpochAccesses>>> accesses;
};

Notebook& notebook() {
    static Immortal<Notebook> all;
    return *all;
}

void read_notes() {
    const engine::OpenContext context(notes_context);
    while (engine::UnexpectedMessage* next = context->find_unexpected(nullptr, engine::any_tag)) {
        const std::unique_ptr<engine::UnexpectedMessage> unexpected = context->take_unexpected(*next);
        const ProcessName sender = unexpected->envelope.source;
        std::string& so_far = notebook().unfinished[sender];
        so_far.append(reinterpret_cast<const char*>(unexpected->held().data()), unexpected->held().size());
        if (const auto part = static_cast<Part>(unexpected->envelope.tag); part == Part::description) {
            const Description description = decode_description(std::exchange(so_far, {}));
            notebook().heard.try_emplace({sender, description.number}, description);
        } else if (part == Part::contribution) {
            notebook().contributions.emplace_back(sender, wire::decode<Contribution>(std::exchange(so_far, {})));
        } else if (part == Part::accesses) {
            auto told = wire::decode<EpochAccesses>(std::exchange(so_far, {}));
            notebook().accesses[told.window].emplace_back(sender, std::move(told));
        }
    }
}

} // namespace

Description decode_description(std::string_view bytes) {
    auto description = wire::decode<Description>(bytes);
    description.pattern.validate();
    return description;
}

std::uint16_t describe_to(engine::Peer& to, const Pattern& pattern) {
    const Origin origin = Origin::here();
    auto& numbers = notebook().numbers;
    auto known = numbers.find({origin.call, origin.site, pattern});
    if (known == numbers.end() && numbers.size() == UINT16_MAX)
        return 0;
    if (known == numbers.end())
        known = numbers.try_emplace({origin.call, origin.site, pattern}, numbers.size() + 1).first;
    const std::uint16_t number = known->second;
    if (notebook().told.emplace(to.name(), number).second) {
        const Description description{number, origin.call, runtime::Site::of_call(origin.site), pattern};
        to.queue().send_in_order(*new Note(Part::description, wire::encode(description)));
    }
    return number;
}

void tell(engine::Peer& to, const Contribution& contribution) {
    to.queue().send_in_order(*new Note(Part::contribution, wire::encode(contribution)));
}

void tell(engine::Peer& to, const EpochAccesses& accesses) {
    to.queue().send_in_order(*new Note(Part::accesses, wire::encode(accesses)));
}

std::vector<std::pair<ProcessName, EpochAccesses>> take_accesses(std::uint64_t window) {
    read_notes();
    auto found = notebook().accesses.extract(window);
    return found ? std::move(found.mapped()) : std::vector<std::pair<ProcessName, EpochAccesses>>();
}

const Description* description_from(ProcessName sender, std::uint16_t number) {
    read_notes();
    const auto found = notebook().heard.find({sender, number});
    return found == notebook().heard.end() ? nullptr : &found->second;
}

std::vector<std::pair<ProcessName, Contribution>> take_contributions() {
    read_notes();
    return std::exchange(notebook().contributions, {});
}

void match(ProcessName sender, const Description& sent, const Expectation& expected, Count bytes) {
    const std::optional<Difference> difference = compare(sent.pattern, expected.pattern, bytes);
    if (!difference)
        return;
    const std::string where = difference->offset > 0 ? fmt::format(" from byte {}", difference->offset) : "";
    reject_signatures(sender, sent, expected, plural_of(difference->sent) + where,
                      plural_of(difference->expected) + where);
}

void reject_signatures(ProcessName sender, const Description& sent, const Expectation& expected,
                       std::string_view what_is_sent, std::string_view what_is_expected) {
    Line receiver = line_of(expected.origin, fmt::format("expects {}", what_is_expected));
    receiver.wait_state.arguments = expected.place;
    report(Finding::signature, "the type signatures of sender and receiver differ",
           {line_of(sender, sent.call, sent.site, fmt::format("sends {}", what_is_sent)), receiver},
           "give both sides the same sequence of basic types; MPI_BYTE matches only itself, and MPI_PACKED anything");
}

} // namespace tutti::mpi::check
