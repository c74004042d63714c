#include "datatype/external32.hpp"

#include "datatype/cursor.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

namespace tutti::datatype {
namespace {

static_assert(std::endian::native == std::endian::little, "external32 is written for little-endian hosts");

enum class Direction { to_external, to_native };

template <std::size_t Size>
void reverse_each(const std::byte* from, std::byte* to, Count count) {
    for (; count > 0; --count, from += Size, to += Size) {
        std::array<std::byte, Size> number;
        std::reverse_copy(from, from + Size, number.begin());
        std::memcpy(to, number.data(), Size);
    }
}

void reverse_each(Count size, const std::byte* from, std::byte* to, Count count) {
    constexpr std::array by_size{reverse_each<1>, reverse_each<2>, reverse_each<4>, reverse_each<8>, reverse_each<16>};
    by_size[std::countr_zero(static_cast<unsigned>(size))](from, to, count);
}

/// Converts a number that external32 holds in another format than the host does.
template <typename Native, typename External>
void recast_each(Direction direction, const std::byte* from, std::byte* to, Count count) {
    for (; count > 0; --count) {
        Native native{};
        External external{};
        if (direction == Direction::to_external) {
            std::memcpy(&native, std::exchange(from, from + sizeof native), sizeof native);
            external = static_cast<External>(native);
            reverse_each<sizeof external>(displace(&external, 0), std::exchange(to, to + sizeof external), 1);
        } else {
            reverse_each<sizeof external>(std::exchange(from, from + sizeof external), displace(&external, 0), 1);
            native = static_cast<Native>(external);
            std::memcpy(std::exchange(to, to + sizeof native), &native, sizeof native);
        }
    }
}

/// Converts between the packed form of `count` elements and external32.
void convert(Direction direction, Element element, const std::byte* from, std::byte* to, Count count) {
    const ElementInfo& about = info(element);
    if (about.category == Category::complex)
        return convert(direction, about.first, from, to, 2 * count);
    if (about.category == Category::pair) {
        const bool outward = direction == Direction::to_external;
        for (Count part = 0; part < 2 * count; ++part) {
            const Element half = part % 2 == 0 ? about.first : about.second;
            convert(direction, half, from, to, 1);
            from += outward ? info(half).size : info(half).external_size;
            to += outward ? info(half).external_size : info(half).size;
        }
        return;
    }
    switch (element) {
    case Element::c_long:
        return recast_each<long, std::int32_t>(direction, from, to, count);
    case Element::c_unsigned_long:
        return recast_each<unsigned long, std::uint32_t>(direction, from, to, count);
    case Element::wide_character:
        return recast_each<wchar_t, std::uint16_t>(direction, from, to, count);
    case Element::long_double:
        return recast_each<long double, Float128>(direction, from, to, count);
    default:
        return reverse_each(about.size, from, to, count);
    }
}

/// Calls visit(element, count) for each stretch of like elements in `count` copies of a signature, until it says no.
template <typename Visit>
void for_each_stretch(const Signature& signature, Count count, Visit visit) {
    struct Frame {
        const std::vector<Signature>* terms;
        Count copies_left;
        std::size_t next;
    };
    std::vector<Frame> stack;
    const auto enter = [&](const Signature& term, Count copies) {
        if (!term.mixture)
            return visit(term.element, copies);
        stack.push_back({&term.mixture->terms(), copies, 0});
        return true;
    };
    for (bool going = enter(signature, count * signature.copies); going && !stack.empty();) {
        Frame& frame = stack.back();
        if (frame.next < frame.terms->size()) {
            const Signature& term = (*frame.terms)[frame.next++];
            going = enter(term, term.copies);
        } else if (--frame.copies_left > 0) {
            frame.next = 0;
        } else {
            stack.pop_back();
        }
    }
}

/// Calls step(cursor, element, count, stage, external offset) for pieces whose packed form fits a stage on the stack.
template <typename Step>
Count in_stages(const Buffer& buffer, Count external_bytes, Step step) {
    if (buffer.bytes() == 0)
        return 0;
    std::array<std::byte, 4 * kib> stage;
    Cursor cursor(*buffer.type, 0);
    Tally done;
    for_each_stretch(buffer.type->signature(), buffer.count, [&](Element element, Count left) {
        const ElementInfo& about = info(element);
        while (left > 0) {
            const Count room = (external_bytes - done.external_bytes) / about.external_size;
            const Count count = std::min({left, room, std::ssize(stage) / about.size});
            if (count == 0)
                return false;
            step(cursor, element, count, std::span(stage.data(), count * about.size), done.external_bytes);
            done.bytes += count * about.size;
            done.external_bytes += count * about.external_size;
            left -= count;
        }
        return true;
    });
    return done.bytes;
}

} // namespace

Count pack_external(const Buffer& from, std::span<std::byte> external) {
    return in_stages(from, std::ssize(external),
                     [&](Cursor& cursor, Element element, Count count, std::span<std::byte> stage, Count offset) {
                         cursor.pack(from.base, stage);
                         convert(Direction::to_external, element, stage.data(), &external[offset], count);
                     });
}

Count unpack_external(std::span<const std::byte> external, const Buffer& to) {
    return in_stages(to, std::ssize(external),
                     [&](Cursor& cursor, Element element, Count count, std::span<std::byte> stage, Count offset) {
                         convert(Direction::to_native, element, &external[offset], stage.data(), count);
                         cursor.unpack(to.base, stage);
                     });
}

} // namespace tutti::datatype
