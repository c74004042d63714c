#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tutti {

std::string lower_case(std::string_view text);

/// The name that `typed` is most likely a slip for; empty if none is close.
std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names);

/// Whether a variable is a setting, or one of the others that Tutti's tools read.
bool is_known_variable(std::string_view variable);

/// A warning for each NAME=VALUE whose name is no setting, but is close to one.
std::vector<std::string> find_misspelt_settings(std::span<const std::string> environment);

/// A user's text as a message shows it: in quotes, cut short, and with no byte that a terminal would act on.
std::string in_quotes(std::string_view text);

/// The word on one line, and in quotes if a shell would not take it as it is.
std::string display_word(std::string_view word);

} // namespace tutti
