// In 64-bit words: the element; and for a derived type its bounds, its sequences (innermost first) and its loop.
#include "datatype/serial.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace tutti::datatype {
namespace {

class Writer {
public:
    void word(Count value) {
        bytes_.resize(bytes_.size() + sizeof value);
        std::memcpy(&*(bytes_.end() - sizeof value), &value, sizeof value);
    }

    void layout(const Loop& root) {
        const std::vector<const Sequence*> sequences = number_sequences(root);
        word(std::ssize(sequences));
        for (const Sequence* each : sequences)
            sequence(*each);
        loop(root);
    }

    std::vector<std::byte> finish() && { return std::move(bytes_); }

private:
    /// Lists each sequence once, however many loops share it, and after those that it holds.
    std::vector<const Sequence*> number_sequences(const Loop& root) {
        std::vector<const Sequence*> found;
        const auto note = [&](const Loop& loop) {
            if (numbers_.emplace(loop.body, 0).second)
                found.push_back(loop.body);
        };
        note(root);
        for (std::size_t searched = 0; searched < found.size();)
            for (const Loop& loop : found[searched++]->loops())
                note(loop);
        std::stable_sort(found.begin(), found.end(),
                         [](auto* one, auto* other) { return one->depth() < other->depth(); });
        Count number = 0;
        for (const Sequence* each : found)
            numbers_[each] = ++number;
        return found;
    }

    void sequence(const Sequence& sequence) {
        word(std::ssize(sequence.runs()));
        for (const Run& run : sequence.runs()) {
            word(run.displacement);
            word(run.length);
        }
        word(std::ssize(sequence.loops()));
        for (const Loop& each : sequence.loops())
            loop(each);
    }

    void loop(const Loop& loop) {
        for (const Count value : {loop.displacement, loop.count, loop.stride, loop.size, numbers_[loop.body]})
            word(value);
    }

    std::vector<std::byte> bytes_;
    std::unordered_map<const Sequence*, Count> numbers_{{nullptr, 0}};
};

void require(bool holds) {
    if (!holds)
        fail(ErrorClass::intern, "the description of a datatype arrived damaged");
}

class Reader {
public:
    explicit Reader(std::span<const std::byte> bytes) : bytes_(bytes) {}

    bool at_end() const { return bytes_.empty(); }

    Count word() {
        Count value = 0;
        require(bytes_.size() >= sizeof value);
        std::memcpy(&value, bytes_.data(), sizeof value);
        bytes_ = bytes_.subspan(sizeof value);
        return value;
    }

    Count word_below(Count limit) {
        const Count value = word();
        require(value >= 0 && value < limit);
        return value;
    }

    Layout layout() {
        for (Count sequences = word(); sequences > 0; --sequences)
            sequences_.push_back(sequence());
        const Loop root = loop();
        return {root, root.body};
    }

    /// Where a loop's data lies. Throws if that is beyond 64 bits.
    Range reach_of(const Loop& loop) const {
        const Range turn = loop.body ? reaches_.at(loop.body) : Range{0, loop.size};
        return turn.repeated(loop.displacement, loop.count, loop.stride);
    }

private:
    Ref<const Sequence> sequence() {
        std::vector<Loop> loops;
        std::vector<Ref<const Sequence>> bodies;
        for (Count runs = word(); runs > 0; --runs)
            loops.push_back({word(), 1, 0, word()});
        for (Count count = word(); count > 0; --count)
            bodies.emplace_back(loops.emplace_back(loop()).body);
        const auto is_empty = [](const Loop& loop) { return loop.count <= 0 || loop.size <= 0; };
        require(!loops.empty() && std::none_of(loops.begin(), loops.end(), is_empty));
        Range reach;
        for (const Loop& each : loops)
            reach.include(reach_of(each));
        auto made = make_ref<Sequence>(std::move(loops), std::move(bodies));
        reaches_.emplace(made.get(), reach);
        return made;
    }

    Loop loop() {
        const Loop loop{word(), word_below(unbounded), word(), word(),
                        sequences_[word_below(std::ssize(sequences_))].get()};
        require(loop.body ? loop.size == loop.body->size() : loop.size >= 0);
        return loop;
    }

    std::span<const std::byte> bytes_;
    std::vector<Ref<const Sequence>> sequences_{nullptr};
    std::unordered_map<const Sequence*, Range> reaches_;
};

} // namespace

std::vector<std::byte> serialise(const Datatype& type) {
    const Element element = type.element().value_or(Element::byte);
    Writer writer;
    writer.word(static_cast<Count>(element));
    if (&type != &type_of(element)) {
        for (const Count value : {type.bounds().data.low, type.bounds().data.high, type.lower_bound(), type.extent()})
            writer.word(value);
        writer.layout(type.layout().loop);
    }
    return std::move(writer).finish();
}

Ref<const Datatype> deserialise(std::span<const std::byte> bytes) {
    Reader reader(bytes);
    const auto element = static_cast<Element>(reader.word_below(element_count));
    if (reader.at_end())
        return &type_of(element);
    Bounds bounds{{reader.word(), reader.word()}};
    const Count lower_bound = reader.word();
    bounds.mark(lower_bound, reader.word());
    const Layout layout = reader.layout();
    const Count size = checked_multiply(layout.loop.count, layout.loop.size);
    require(reader.at_end() && size % info(element).size == 0);
    // The type's users check only its bounds against their memory.
    const Range reach = reader.reach_of(layout.loop);
    require(size == 0 || (reach.low == bounds.data.low && reach.high == bounds.data.high));
    return make_ref<Datatype>(size > 0 ? layout : Layout{}, Signature{size / info(element).size, element}, bounds);
}

} // namespace tutti::datatype
