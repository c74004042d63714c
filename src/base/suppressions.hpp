#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tutti {

/// What `mpiexec --check` can find.
enum class Finding : std::uint8_t {
    signature,
    changed_buffer,
    overlap,
    buffering,
    epoch,
    conflict,
    thread_level,
    active_free,
    leftover,
    leak,
};

/// As a user names it.
std::string_view name_of(Finding kind);

struct Suppression {
    /// Nothing stands for all.
    std::optional<Finding> kind;
    /// A part of the name of the file that makes a call. Empty for any.
    std::string library;
};

/// Reads "KIND,KIND:LIBRARY,...". Throws an error that names a kind which is none.
std::vector<Suppression> parse_suppressions(std::string_view text);

} // namespace tutti
