#pragma once

#include "runtime/pmi/client.hpp"

#include <array>

namespace tutti::runtime::foreign {

/// Each invites a process to talk to a launcher. Whoever takes the invitation, or starts ranks of its own, removes
/// them.
inline constexpr std::array contact_variables{"PMI_FD", "PMI_PORT", "PMIX_NAMESPACE"};

/// Null if the environment holds no invitation. Throws an error that says what to do if the launcher cannot be reached.
std::unique_ptr<Client> connect_to_launcher();

/// Throws if some launcher started this process as one of several, so that it must not become a job of one.
void check_started_alone();

} // namespace tutti::runtime::foreign
