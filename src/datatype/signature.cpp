#include "datatype/signature.hpp"

#include "datatype/flat_release.hpp"

namespace tutti::datatype {
namespace {

using Measure = Count Tally::*;

/// Converts an amount of data from one measure to another; nothing if it ends inside a basic element.
std::optional<Count> convert(const Signature& signature, Count amount, Measure from, Measure to) {
    Count converted = 0;
    const Signature* term = &signature;
    while (true) {
        const Tally copy = term->one_copy();
        converted = checked_add(converted, checked_multiply(amount / copy.*from, copy.*to));
        amount %= copy.*from;
        if (amount == 0)
            return converted;
        if (!term->mixture)
            break;
        for (term = term->mixture->terms().data(); amount >= term->total().*from; ++term) {
            amount -= term->total().*from;
            converted = checked_add(converted, term->total().*to);
        }
    }
    if (info(term->element).category != Category::pair)
        return std::nullopt;
    const Tally half = Signature{1, info(term->element).first}.one_copy();
    return amount == half.*from ? std::optional(checked_add(converted, half.*to)) : std::nullopt;
}

} // namespace

Tally Signature::one_copy() const {
    if (mixture)
        return mixture->tally();
    const ElementInfo& about = info(element);
    return {about.size, about.category == Category::pair ? 2 : 1, about.external_size};
}

Tally Signature::total() const {
    const Tally copy = one_copy();
    return {copies * copy.bytes, copies * copy.basics, copies * copy.external_bytes};
}

std::optional<Count> Signature::basics_in(Count bytes) const {
    if (copies == 0)
        return bytes == 0 ? std::optional<Count>(0) : std::nullopt;
    return convert(*this, bytes, &Tally::bytes, &Tally::basics);
}

Count Signature::bytes_in(Count basics) const {
    return copies == 0 ? 0 : convert(*this, basics, &Tally::basics, &Tally::bytes).value_or(0);
}

Mixture::Mixture(std::vector<Signature> terms) : terms_(std::move(terms)) {
    for (const Signature& term : terms_) {
        const Tally total = term.total();
        tally_.bytes += total.bytes;
        tally_.basics += total.basics;
        tally_.external_bytes += total.external_bytes;
    }
}

Mixture::~Mixture() {
    for (Signature& term : terms_)
        reset_flat(term.mixture);
}

void SignatureBuilder::append(const Signature& signature, Count count) {
    const Count copies = count * signature.copies;
    if (copies == 0)
        return;
    const bool continues = !terms_.empty() && terms_.back().element == signature.element &&
                           terms_.back().mixture.get() == signature.mixture.get();
    if (continues)
        terms_.back().copies += copies;
    else
        terms_.push_back({copies, signature.element, signature.mixture});
}

Signature SignatureBuilder::finish() && {
    if (terms_.size() > 1)
        return {1, Element::byte, make_ref<Mixture>(std::move(terms_))};
    return terms_.empty() ? Signature{} : terms_.front();
}

} // namespace tutti::datatype
