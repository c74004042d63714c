#pragma once

#include "base/numbers.hpp"
#include "os/descriptor.hpp"

#include <random>
#include <span>
#include <string>
#include <vector>

namespace tutti::fuzz {

using Inputs = std::vector<std::string>;

/// A decoder of bytes from another process, and what the product does with the result. It must accept its seeds. Given
/// anything else, it may also throw an Error, or end the job with a message.
struct Target {
    const char* name;
    Inputs (*seeds)();
    void (*decode)(std::string_view bytes);
    /// Each input gets a process of its own, as it must if it leaves state behind.
    bool is_isolated = false;
    /// The most that one input may allocate.
    Count allowance = 64 * mib;
};

/// Job::abort's, with which the engine refuses what it cannot throw to any call.
inline constexpr int refused_status = 1;

std::span<const Target> targets();

/// A seed with a few random changes.
std::string mutate(const Inputs& seeds, std::mt19937_64& random);

// The targets that need a running engine.
Inputs packet_seeds();
void deliver_packets(std::string_view bytes);
Inputs rma_request_seeds();
void serve_rma_requests(std::string_view bytes);
Inputs stream_seeds();
void run_streams(std::string_view bytes);
Inputs outcome_seeds();
void share_outcome(std::string_view bytes);
Inputs ring_offer_seeds();
void open_offered_ring(std::string_view bytes);

Inputs fabric_seeds();
void take_fabric_frames(std::string_view bytes);

Inputs trace_buffer_seeds();
void analyse_rings(std::string_view bytes);

/// A socket from which `bytes` can be read, and then the end. `other_end` keeps it open for writing.
os::Descriptor socket_with(std::string_view bytes, os::Descriptor* other_end = nullptr);

template <typename Plain>
std::string bytes_of(const Plain& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

} // namespace tutti::fuzz
