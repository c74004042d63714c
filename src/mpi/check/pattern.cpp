#include "mpi/check/pattern.hpp"

#include <algorithm>

namespace tutti::mpi::check {
namespace {

using datatype::Category;
using datatype::Element;
using datatype::Signature;

/// Bound the work of each call, and the size of a description.
constexpr int most_steps = 4096;
constexpr int deepest = 64;
constexpr Count longest_period = INT64_MAX / 4;

/// MPI_LONG differs from MPI_AINT or MPI_INT64_T only in name.
Element plain(Element element) {
    if (element == Element::c_long)
        return datatype::element_of<long>();
    return element == Element::c_unsigned_long ? datatype::element_of<unsigned long>() : element;
}

/// Each step gives false where the pattern must be left open.
class Flattener {
public:
    std::vector<Pattern::Stretch> stretches;

    bool add(const Signature& term, Count copies, int depth) {
        if (term.mixture.get() == packed_type().signature().mixture.get() || depth == deepest)
            return false;
        const datatype::ElementInfo& about = info(term.element);
        if (!term.mixture && about.category != Category::pair)
            return add(term.element, copies);
        if (!term.mixture && about.first == about.second)
            return add(about.first, 2 * copies);
        for (Count copy = 0; copy < copies; ++copy)
            if (!(term.mixture ? add(*term.mixture, depth) : add(about.first, 1) && add(about.second, 1)))
                return false;
        return true;
    }

private:
    bool add(const datatype::Mixture& mixture, int depth) {
        return std::ranges::all_of(mixture.terms(),
                                   [&](const Signature& term) { return add(term, term.copies, depth + 1); });
    }

    bool add(Element element, Count count) {
        if (++steps_ > most_steps || count > (longest_period - bytes_) / info(element).size)
            return false;
        bytes_ += count * info(element).size;
        if (stretches.empty() || stretches.back().element != plain(element))
            stretches.push_back({plain(element)});
        stretches.back().count += count;
        return true;
    }

    int steps_ = 0;
    Count bytes_ = 0;
};

Count bytes_of(const Pattern::Stretch& stretch) {
    return stretch.count * info(stretch.element).size;
}

/// A place in a pattern's endless repetition.
class Walker {
public:
    explicit Walker(const Pattern& pattern) : pattern_(pattern) {}

    bool is_past_end() const { return at_ == pattern_.stretches.size(); }
    Element element() const { return pattern_.stretches[at_].element; }
    /// The bytes until the element may change.
    Count reach() const {
        const bool is_uniform = pattern_.stretches.size() == 1 && !pattern_.is_open;
        return is_uniform ? INT64_MAX : bytes_of(pattern_.stretches[at_]) - passed_;
    }
    /// Whether it has twice been through all that it has to show.
    bool has_repeated() const { return laps_ >= 2 || reach() == INT64_MAX; }

    void pass(Count bytes) {
        if (bytes < reach()) {
            passed_ += bytes;
            return;
        }
        passed_ = 0;
        if (++at_ == pattern_.stretches.size() && !pattern_.is_open) {
            at_ = 0;
            ++laps_;
        }
    }

private:
    const Pattern& pattern_;
    std::size_t at_ = 0;
    Count passed_ = 0;
    Count laps_ = 0;
};

} // namespace

Pattern Pattern::of(const datatype::Datatype& type) {
    Flattener flattener;
    const bool is_whole = type.size() > 0 && flattener.add(type.signature(), 1, 0);
    return {std::move(flattener.stretches), !is_whole};
}

void Pattern::validate() const {
    Count room = longest_period;
    for (const Stretch& stretch : stretches) {
        const bool is_basic = stretch.element < Element::float_int;
        if (!is_basic || stretch.count < 1 || stretch.count > room / info(stretch.element).size)
            fail(ErrorClass::intern, "a garbled type signature has {} elements of kind {}", stretch.count,
                 static_cast<int>(stretch.element));
        room -= bytes_of(stretch);
    }
}

// Two periodic strings that agree for the sum of their periods agree for ever (Fine and Wilf).
std::optional<Difference> compare(const Pattern& sent, const Pattern& expected, Count bytes) {
    Walker one(sent);
    Walker other(expected);
    for (Count offset = 0; offset < bytes && !one.is_past_end() && !other.is_past_end();) {
        if (one.element() != other.element())
            return Difference{offset, one.element(), other.element()};
        if (one.has_repeated() && other.has_repeated())
            break;
        const Count step = std::min({one.reach(), other.reach(), bytes - offset});
        one.pass(step);
        other.pass(step);
        offset += step;
    }
    return {};
}

std::string plural_of(Element element) {
    constexpr std::array nouns{"",         "wide characters", "integers",        "unsigned integers",
                               "logicals", "reals",           "complex numbers", "pairs"};
    if (element == Element::byte || element == Element::long_double || element == Element::bfloat16)
        return element == Element::byte ? "MPI_BYTE" : element == Element::bfloat16 ? "bfloat16" : "long doubles";
    if (element == datatype::element_of<char>())
        return "characters";
    return fmt::format("{}-byte {}", info(element).size, nouns.at(static_cast<std::size_t>(info(element).category)));
}

const datatype::Datatype& packed_type() {
    const datatype::Datatype& byte = datatype::byte_type();
    static Immortal<Ref<const datatype::Datatype>> type(make_ref<datatype::Datatype>(
        byte.layout(), Signature{1, Element::byte, make_ref<datatype::Mixture>(std::vector{byte.signature()})},
        byte.bounds()));
    return **type;
}

} // namespace tutti::mpi::check
