#pragma once

#include "base/process_name.hpp"
#include "base/recycled.hpp"
#include "engine/protocol.hpp"
#include "engine/tag_queue.hpp"

#include <array>
#include <memory>

namespace tutti::engine {

class Peer;
struct Lane;

/// What is known of a message before its data.
struct Envelope {
    ProcessName source;
    int tag = 0;
    std::uint16_t digest = 0;
    Count bytes = 0;
};

struct LaneEntry : TagEntry {};
struct ContextEntry : TagEntry {};

/// A message that came before its receive. It waits in its sender's lane and, for wildcards, in its context.
struct Arrival : LaneEntry, ContextEntry, Recycled {
    /// If the notice has a token, the message is only announced; otherwise its data follows and is kept here.
    Arrival(Peer& from, const Envelope& envelope, const Notice& notice);
    Arrival(const Arrival&) = delete;
    Arrival& operator=(const Arrival&) = delete;
    ~Arrival();

    void append(std::span<const std::byte> piece);
    std::span<const std::byte> held() const { return {data_, static_cast<std::size_t>(arrived_)}; }
    bool is_whole() const { return arrived_ == envelope.bytes; }
    bool lacks_data() const { return send_token || !is_whole(); }

    /// The bytes that all arrivals hold.
    static Count total_held();
    /// Precedes the end of a peer, which is then owed no news of congestion.
    static void forget_sender(Peer& sender);

    Peer& from;
    const Envelope envelope;
    const Index send_token;
    const std::uint64_t address;
    Lane* lane = nullptr;

private:
    Count arrived_ = 0;
    std::byte* data_ = nullptr;
    std::unique_ptr<std::byte[]> large_;
    std::array<std::byte, 32> small_;
};

} // namespace tutti::engine
