#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tutti::launcher {

inline constexpr std::size_t most_hosts = 65536;

/// The names that a pattern such as "rack[1-2]n[01-04,07]" stands for, in order. Each is a host name or an address, and
/// so holds nothing that a shell or ssh would act on.
std::vector<std::string> expand_host_names(std::string_view pattern);
bool is_ipv6_address(std::string_view text);
/// Throws unless `name` is as safe as a host name is.
void check_user_name(std::string_view name);

/// The items between the commas and spaces that lie outside brackets.
std::vector<std::string_view> split_host_list(std::string_view list);

} // namespace tutti::launcher
