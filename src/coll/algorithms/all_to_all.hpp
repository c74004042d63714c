#pragma once

#include "coll/tasks.hpp"

namespace tutti::coll {

enum class EmptyBlocks : std::uint8_t { sent, skipped };

/// Every block goes straight to its receiver, all at once: one step of p (L + bT). Each process begins with another
/// partner, so none is flooded.
Task exchange_directly(Team& team, const Blocks& send, const Blocks& receive, EmptyBlocks empty);
/// Whether a direct exchange suits this team at any size of block.
bool is_flat(const Team& team);

} // namespace tutti::coll
