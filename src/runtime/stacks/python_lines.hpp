#pragma once

#include <cstdint>
#include <string_view>

namespace tutti::runtime {

/// How far the line of the instruction at a byte offset lies after the first line of its function, by the line table of
/// CPython 3.`minor`.
int python_line_delta(int minor, std::string_view table, std::int64_t offset);

} // namespace tutti::runtime
