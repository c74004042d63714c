#pragma once

#include "base/numbers.hpp"

#include <string>

namespace tutti::engine {
class Peer;
struct UnexpectedMessage;
} // namespace tutti::engine

// Bounds the memory of unexpected messages.
//
// Past the limit a process is congested: its senders announce even small messages, and so wait for their receives. That
// stops a flood, but also a program that relies on buffering. So a process that gets nowhere while it holds senders
// back raises its limit, as far as its memory allows, and fetches their messages.
namespace tutti::engine::flow_control {

/// Counts memory taken for a message or, if negative, given back.
void account(Peer& sender, Count bytes);
Count held_bytes();
/// Precedes the end of a peer, which is then owed no news of congestion.
void forget_sender(Peer& sender);

/// For a message that was announced only because of congestion, until it is received, fetched or dropped.
void add_held_back(UnexpectedMessage& unexpected);
void remove_held_back(UnexpectedMessage& unexpected);
bool holds_senders_back();

enum class Idleness : std::uint8_t { waiting, polling };
/// Follows a round of progress that found nothing.
void note_idleness(Idleness idleness);
/// Whether that will in time let a sender go on.
bool may_raise_limit();
/// For a report of a hang.
std::string hint();

} // namespace tutti::engine::flow_control
