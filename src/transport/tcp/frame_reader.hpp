#pragma once

#include "transport/transport.hpp"

#include <array>
#include <memory>

namespace tutti::transport::tcp {

inline constexpr Count largest_packet = 64 * kib;
inline constexpr Count largest_loan = mib;

/// What precedes each payload in the stream. Both ends have one byte order: the process table sees to that.
struct Frame {
    Frame() = default;
    Frame(Header header, std::size_t bytes)
        : context(header.context), tag(header.tag), digest(header.digest), kind(header.kind), length(bytes) {}

    Header header() const { return {context, tag, digest, kind}; }

    std::uint64_t context = 0;
    std::int32_t tag = 0;
    std::uint16_t digest = 0;
    PacketKind kind{};
    std::uint8_t unused = 0;
    std::uint64_t length = 0;
};

/// Cuts one connection's bytes into packets, however the bytes were cut on the way.
class FrameReader {
public:
    explicit FrameReader(ProcessName from) : from_(from) {}

    /// Where the rest of a half-read payload belongs; empty if there is none. Reading straight there saves a copy.
    std::span<std::byte> gap() const { return payload_.subspan(filled_); }
    /// Counts bytes that have been put at the start of the gap.
    void fill_gap(std::size_t bytes, Recipient& recipient);
    /// Takes the stream's next bytes. Throws if they are no frame.
    void consume(std::span<const std::byte> bytes, Recipient& recipient);

private:
    std::span<const std::byte> consume_frame(std::span<const std::byte> bytes, Recipient& recipient);

    ProcessName from_;
    Frame frame_;
    std::size_t frame_bytes_ = 0;
    std::span<std::byte> payload_;
    std::size_t filled_ = 0;
    /// Holds a half-read payload that has no landing place.
    std::unique_ptr<std::byte[]> spare_;
};

} // namespace tutti::transport::tcp
