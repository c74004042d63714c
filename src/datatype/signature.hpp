#pragma once

#include "base/ref.hpp"
#include "datatype/element.hpp"

#include <optional>
#include <vector>

namespace tutti::datatype {

/// An amount of data, by each measure.
struct Tally {
    Count bytes = 0;
    /// Basic elements, of which a pair type has two.
    Count basics = 0;
    Count external_bytes = 0;
};

class Mixture;

/// What a type's data means, with no regard to where it lies: copies of one element, or of a mixture.
struct Signature {
    Count copies = 0;
    Element element = Element::byte;
    Ref<const Mixture> mixture;

    Tally one_copy() const;
    Tally total() const;

    /// The basic elements in the first `bytes` of the signature, repeated as needed; nothing if that splits one.
    std::optional<Count> basics_in(Count bytes) const;
    /// The reverse of basics_in.
    Count bytes_in(Count basics) const;
};

/// Signatures that follow one another, none of them empty.
class Mixture final : public RefCounted {
public:
    explicit Mixture(std::vector<Signature> terms);
    ~Mixture() override;

    const std::vector<Signature>& terms() const { return terms_; }
    const Tally& tally() const { return tally_; }

private:
    std::vector<Signature> terms_;
    Tally tally_;
};

class SignatureBuilder {
public:
    void append(const Signature& signature, Count count);
    Signature finish() &&;

private:
    std::vector<Signature> terms_;
};

} // namespace tutti::datatype
