#pragma once

#include "transport/registration.hpp"

#include <span>

namespace tutti::rma {

/// Some memory of a part, which its process has registered with its transports. Any address may be empty.
struct Exposure {
    using Way = transport::RemoteAddress Exposure::*;

    Count offset = 0;
    Count bytes = 0;
    transport::RemoteAddress on_node;
    transport::RemoteAddress on_network;
    transport::RemoteAddress for_atomics;
    /// For atomics too: the Claims of the part's UpdateLock and of its EpochLock.
    transport::RemoteAddress update_claims;
    transport::RemoteAddress epoch_claims;
};

/// Empty unless one exposure holds all the bytes.
inline transport::RemoteAddress address_in(std::span<const Exposure> exposures, Exposure::Way way, Count offset,
                                           Count bytes) {
    for (const Exposure& each : exposures)
        if (each.*way && offset >= each.offset && bytes <= each.bytes - (offset - each.offset))
            return each.*way + (offset - each.offset);
    return {};
}

} // namespace tutti::rma
