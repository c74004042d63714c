#pragma once

#include "datatype/buffer.hpp"
#include "mpi/check/origins.hpp"

#include <list>

namespace tutti::mpi::check {

enum class Access : std::uint8_t { read, write };

/// A buffer, and what an operation does with it. It keeps the type alive.
struct Use {
    Use(const datatype::Buffer& buffer, Access access) : buffer(buffer), type(buffer.type), access(access) {}

    datatype::Buffer buffer;
    Ref<const datatype::Datatype> type;
    Access access;
};

/// A checksum of a buffer that must not change.
class Seal {
public:
    Seal(Use use, const Origin& origin);

    /// Reports a change since.
    void verify(std::string_view mistake, std::string_view way_out) const;

private:
    Use use_;
    Origin origin_;
    std::uint64_t checksum_;
};

/// Holds a buffer for an operation in flight. Making one is reported if it shares a byte with another, and either
/// writes.
class Claim {
public:
    /// The buffer must have data.
    Claim(Use use, const Origin& origin);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    /// Takes a checksum of a buffer that is read.
    void seal();
    /// Reports a change since.
    void verify() const;

private:
    /// From the address of a first byte to that past a last.
    using Span = std::pair<std::uintptr_t, std::uintptr_t>;

    const std::vector<Span>& sorted_runs() const;
    void refuse_overlap(const Claim& earlier) const;

    Use use_;
    Origin origin_;
    Span hull_;
    std::list<const Claim*>::iterator entry_;
    std::optional<Seal> seal_;
    /// Listed only once another claim lies within the hull.
    mutable std::vector<Span> runs_;
};

/// The claims of one operation.
class Claims {
public:
    Claims() = default;
    Claims(std::span<const Use> uses, const Origin& origin) { take(uses, origin); }

    void take(std::span<const Use> uses, const Origin& origin);
    void seal();
    void verify() const;
    void release() { claims_.clear(); }

private:
    std::list<Claim> claims_;
};

} // namespace tutti::mpi::check
