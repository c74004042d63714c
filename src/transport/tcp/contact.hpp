#pragma once

#include "base/process_name.hpp"
#include "os/contact.hpp"

namespace tutti::transport::tcp {

using os::Contact, os::Listening, os::Secret;
using os::parse_ports, os::places_to_try, os::select_interfaces, os::start_listening;

} // namespace tutti::transport::tcp
