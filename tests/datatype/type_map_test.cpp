// Random trees of constructors, checked against the standard's own model: a flat list of entries.
#include "datatype/buffer.hpp"
#include "datatype/external32.hpp"
#include "datatype/serial.hpp"
#include "support.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

namespace tutti::datatype {
namespace {

struct Basic {
    Count displacement;
    Element element;
};

struct TypeMap {
    std::vector<Basic> basics;
    std::vector<Count> lower_markers;
    std::vector<Count> upper_markers;
    /// Where the padding of each part ends.
    std::vector<Count> part_ends;

    void append(const TypeMap& other, Count displacement, Count count) {
        const Count step = other.extent();
        for (; count > 0; --count, displacement += step) {
            for (const Basic& basic : other.basics)
                basics.push_back({basic.displacement + displacement, basic.element});
            for (const Count marker : other.lower_markers)
                lower_markers.push_back(marker + displacement);
            for (const Count marker : other.upper_markers)
                upper_markers.push_back(marker + displacement);
            if (other.upper_markers.empty() && !other.basics.empty())
                part_ends.push_back(displacement + other.lower_bound() + step);
        }
    }

    /// The displacement of each byte of the packed form.
    std::vector<Count> bytes() const {
        std::vector<Count> places;
        for (const Basic& basic : basics)
            for (Count byte = 0; byte < info(basic.element).size; ++byte)
                places.push_back(basic.displacement + byte);
        return places;
    }

    std::vector<Count> edges() const {
        std::vector<Count> all = lower_markers;
        all.insert(all.end(), upper_markers.begin(), upper_markers.end());
        all.insert(all.end(), part_ends.begin(), part_ends.end());
        for (const Basic& basic : basics)
            all.insert(all.end(), {basic.displacement, basic.displacement + info(basic.element).size});
        return all;
    }

    static Count least(const std::vector<Count>& all) { return all.empty() ? 0 : *min_element(all.begin(), all.end()); }
    static Count most(const std::vector<Count>& all) { return all.empty() ? 0 : *max_element(all.begin(), all.end()); }

    Count lower_bound() const { return least(lower_markers.empty() ? edges() : lower_markers); }

    Count extent() const {
        if (!upper_markers.empty())
            return most(upper_markers) - lower_bound();
        Count alignment = 1;
        for (const Basic& basic : basics)
            alignment = std::max<Count>(alignment, info(basic.element).alignment);
        return round_up(most(edges()) - lower_bound(), alignment);
    }
};

struct Sample {
    DatatypeRef type;
    TypeMap map;
};

Count draw(Count least, Count most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

Sample any_leaf() {
    using enum Element;
    constexpr std::array scalars{int8, int16, int32, float64, float64, complex_float32, complex_float64};
    switch (const Count choice = draw(0, 10)) {
    case 7:
        return {&type_of(short_int), {{{0, int16}, {4, int32}}}};
    case 8:
        return {&type_of(double_int), {{{0, float64}, {8, int32}}}};
    case 9:
        return {lower_marker(), {{}, {0}, {}}};
    case 10:
        return {upper_marker(), {{}, {}, {0}}};
    default:
        return {&type_of(scalars[choice]), {{{0, scalars[choice]}}}};
    }
}

Sample any_type(int depth);

Sample any_vector(const Sample& old) {
    const Count count = draw(0, 12);
    const Count length = draw(0, 5) == 0 ? draw(0, 10) : 1;
    const Count stride = draw(0, 1) ? draw(-3, 4) * old.map.extent() : draw(-40, 80);
    Sample sample{strided(count, length, stride, *old.type)};
    for (Count block = 0; block < count; ++block)
        sample.map.append(old.map, block * stride, length);
    return sample;
}

Sample any_blocks(Sample old, int depth, bool of_one_type) {
    Builder builder;
    TypeMap map;
    Count displacement = draw(-30, 30);
    for (Count blocks = draw(0, of_one_type ? 11 : 3); blocks > 0; --blocks) {
        const Count length = draw(0, 3) == 0 ? draw(0, 10) : 1;
        builder.append(displacement, length, *old.type);
        map.append(old.map, displacement, length);
        displacement += length * old.map.extent() + (draw(0, 1) ? 0 : draw(-20, 40));
        if (!of_one_type && blocks > 1)
            old = any_type(depth - 1);
    }
    return {std::move(builder).finish(), map};
}

Sample any_type(int depth) {
    if (depth == 0)
        return any_leaf();
    Sample old = any_type(depth - 1);
    if (old.map.edges().size() > 150)
        return old;
    const Count choice = draw(0, 6);
    if (choice == 0) {
        const Count lower_bound = draw(-16, 16);
        const Count extent = draw(0, 1) ? old.type->size() : draw(-40, 100);
        return {resized(*old.type, lower_bound, extent), {old.map.basics, {lower_bound}, {lower_bound + extent}}};
    }
    return choice <= 2 ? any_vector(old) : any_blocks(old, depth, choice == 3);
}

/// Some elements of a random type, in memory where bytes differ from their neighbours.
struct Elements {
    Sample sample = any_type(static_cast<int>(draw(0, 4)));
    const Datatype& type = *sample.type;
    Count count = draw(1, 3);
    TypeMap map;
    std::vector<Count> places;
    Count low;
    std::vector<std::byte> memory;

    Elements() {
        map.append(sample.map, 0, count);
        places = map.bytes();
        low = TypeMap::least(places);
        memory.resize(TypeMap::most(places) - low + 1);
        for (std::size_t at = 0; at < memory.size(); ++at)
            memory[at] = static_cast<std::byte>(at % 251 + 1);
    }

    Count size() const { return std::ssize(places); }
    Buffer in(std::vector<std::byte>& bytes) const { return {displace(bytes.data(), -low), count, &type}; }

    std::vector<std::byte> packed() const {
        std::vector<std::byte> bytes;
        for (const Count place : places)
            bytes.push_back(memory[place - low]);
        return bytes;
    }

    /// The memory with all but the data zeroed.
    std::vector<std::byte> data_alone() const {
        std::vector<std::byte> bytes(memory.size());
        for (const Count place : places)
            bytes[place - low] = memory[place - low];
        return bytes;
    }
};

void check(void (*property)(Elements&)) {
    EXPECT_TRUE(rc::check([property] {
        Elements elements;
        property(elements);
    }));
}

void require(bool holds, const char* what) {
    if (!holds)
        RC_FAIL(what);
}

TEST(TypeMap, GivesTheBounds) {
    check([](Elements& elements) {
        const TypeMap& map = elements.sample.map;
        const std::vector<Count> one = map.bytes();
        const Datatype& type = elements.type;
        require(type.size() == std::ssize(one), "size");
        require(type.lower_bound() == map.lower_bound() && type.extent() == map.extent(), "bounds");
        require(type.true_lower_bound() == TypeMap::least(one), "true lower bound");
        require(type.true_extent() == TypeMap::most(one) - TypeMap::least(one) + !one.empty(), "true extent");
        require(type.reach(elements.count).low == elements.low, "reach");
        std::vector<Count> ascending(elements.places.size());
        std::iota(ascending.begin(), ascending.end(), type.true_lower_bound());
        require(type.is_contiguous(elements.count) == (ascending == elements.places), "contiguity");
    });
}

TEST(TypeMap, GivesEveryFragmentOfThePackedForm) {
    check([](Elements& elements) {
        std::vector<std::byte> packed(elements.size());
        std::vector<std::byte> unpacked(elements.memory.size());
        const Count step = draw(1, draw(0, 1) ? 24 : elements.size() + 1);
        for (Count offset = 0; offset < elements.size(); offset += step) {
            const std::span fragment = std::span(packed).subspan(offset, std::min(step, elements.size() - offset));
            pack(elements.type, elements.in(elements.memory).base, offset, fragment);
            unpack(elements.type, elements.in(unpacked).base, offset, fragment);
        }
        require(packed == elements.packed(), "pack");
        require(unpacked == elements.data_alone(), "unpack");
    });
}

TEST(TypeMap, GivesTheRunsOfAnyRangeAlsoAfterSerialising) {
    check([](Elements& elements) {
        const Count offset = draw(0, elements.size());
        const Count bytes = draw(0, elements.size() - offset);
        Runs expected;
        for (const Count place : std::span(elements.places).subspan(offset, bytes)) {
            if (expected.empty() || expected.back().first + expected.back().second != place)
                expected.emplace_back(place, 0);
            ++expected.back().second;
        }
        const DatatypeRef remote = deserialise(serialise(elements.type));
        require(runs_of(elements.type, offset, bytes) == expected, "runs");
        require(runs_of(*remote, offset, bytes) == expected, "remote runs");
        require(bytes == 0 || displacement_of(elements.type, offset) == elements.places[offset], "displacement");
        require(remote->reach(2).high == elements.type.reach(2).high, "remote reach");
        require(!elements.type.element() || remote->element() == elements.type.element(), "remote element");
    });
}

TEST(TypeMap, GivesWhatACopyMoves) {
    check([](Elements& elements) {
        const DatatypeRef backwards = resized(byte_type(), 0, -2);
        const Scratch between(elements.size(), *backwards);
        std::vector<std::byte> copied(elements.memory.size());
        copy(elements.in(elements.memory), between.buffer());
        copy(between.buffer(), elements.in(copied));
        require(copied == elements.data_alone(), "copy");
    });
}

TEST(TypeMap, GivesTheCountOfBasicElements) {
    check([](Elements& elements) {
        const Signature& signature = elements.type.signature();
        Count bytes = 0;
        Count basics = 0;
        for (const Basic& basic : elements.map.basics) {
            const Count size = info(basic.element).size;
            require(size == 1 || !signature.basics_in(bytes + 1), "part of an element");
            require(signature.basics_in(bytes += size) == ++basics, "elements in bytes");
            require(signature.bytes_in(basics) == bytes, "bytes in elements");
        }
    });
}

TEST(TypeMap, GivesTheBigEndianForm) {
    check([](Elements& elements) {
        std::vector<std::byte> expected = elements.packed();
        auto number = expected.begin();
        for (const Basic& basic : elements.map.basics) {
            const int parts = info(basic.element).category == Category::complex ? 2 : 1;
            for (int part = 0; part < parts; ++part, number += info(basic.element).size / parts)
                std::reverse(number, number + info(basic.element).size / parts);
        }
        std::vector<std::byte> external(elements.count * external_size(elements.type));
        std::vector<std::byte> native(elements.memory.size());
        require(pack_external(elements.in(elements.memory), external) == elements.size(), "packed size");
        require(unpack_external(external, elements.in(native)) == elements.size(), "unpacked size");
        require(external == expected && native == elements.data_alone(), "external32");
    });
}

} // namespace
} // namespace tutti::datatype
