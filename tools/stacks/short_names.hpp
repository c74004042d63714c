#pragma once

#include <string>

namespace tutti::stacks {

/// A symbol as its author would write it. C++ loses its template arguments, parameters and return type.
std::string short_name(const char* symbol);

} // namespace tutti::stacks
