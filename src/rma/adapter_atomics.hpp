#pragma once

#include "engine/progress/task.hpp"
#include "rma/access.hpp"
#include "transport/endpoint.hpp"

#include <optional>

// Updates, as a network adapter's atomics.
namespace tutti::rma {

/// Whether it is of one element of 64 bits, at an aligned address.
bool is_of_one_word(const Update& update, transport::RemoteAddress word);
/// For such an update, the one atomic that does it, if there is one.
std::optional<transport::Atomic> atomic_for(const Update& update);

/// Carries out any such update by compare-and-swap. It leaves `is_done` false if the endpoint has no atomics.
engine::Task update_by_exchange(transport::Endpoint& endpoint, transport::RemoteAddress word, Update update,
                                bool& is_done);

} // namespace tutti::rma
