#pragma once

#include "coll/collective_group.hpp"

#include <string>

namespace tutti::coll {

/// Notes that the program is told of a failed collective. What that leaves behind is no news.
void excuse_strays();

/// Describes a message of a collective call that a member of `running` sent in some other collective group, and that
/// nothing has received; empty if there is none. It is for the moment when every member has made its last call.
std::string describe_stray(const CollectiveGroup& running);

} // namespace tutti::coll
