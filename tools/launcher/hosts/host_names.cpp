#include "launcher/hosts/host_names.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>

namespace tutti::launcher {
namespace {

constexpr std::size_t longest_name = 253;

bool is_plain_word(std::string_view text) {
    const auto is_plain = [](unsigned char byte) {
        return std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == '.';
    };
    return !text.empty() && text.size() <= longest_name && text.front() != '-' && text.front() != '.' &&
           std::ranges::all_of(text, is_plain);
}

bool is_address(int family, std::string_view text) {
    in6_addr address{};
    return ::inet_pton(family, std::string(text).c_str(), &address) == 1;
}

void check_host_name(std::string_view name) {
    if (!is_plain_word(name) || name.find("..") != npos)
        fail(ErrorClass::arg,
             "{} is not a host name, which has up to {} letters, digits, '_', '-' and '.', and starts with neither of "
             "the last two",
             in_quotes(name), longest_name);
    if (name.find_first_not_of("0123456789.") == npos && !is_address(AF_INET, name))
        fail(ErrorClass::arg, "{} is neither a host name nor an IPv4 address", in_quotes(name));
}

/// The numbers of "01-04,07", each as wide as the first of its range. There may be `most`.
std::vector<std::string> expand_numbers(std::string_view ranges, std::size_t most, std::string_view pattern) {
    std::vector<std::string> numbers;
    for (const std::string_view range : split(ranges, ", ")) {
        const std::size_t dash = range.find('-');
        const std::string_view low = range.substr(0, dash);
        const auto first = parse_integer<std::uint64_t>(low);
        const auto last = dash == npos ? first : parse_integer<std::uint64_t>(range.substr(dash + 1));
        if (!first || !last || low.size() > longest_name)
            fail(ErrorClass::arg, "{} in {} is not a range of numbers within the limit, such as 01-04",
                 in_quotes(range), in_quotes(pattern));
        if (*last < *first)
            fail(ErrorClass::arg, "the range {} in {} runs backwards", in_quotes(range), in_quotes(pattern));
        if (*last - *first >= most - numbers.size())
            fail(ErrorClass::arg, "the range {} names more than the limit of {} hosts", in_quotes(pattern), most_hosts);
        for (std::uint64_t step = 0; step <= *last - *first; ++step)
            numbers.push_back(fmt::format("{:0{}}", *first + step, low.size()));
    }
    if (numbers.empty())
        fail(ErrorClass::arg, "{} has an empty range", in_quotes(pattern));
    return numbers;
}

} // namespace

bool is_ipv6_address(std::string_view text) {
    const std::size_t zone = text.find('%');
    return is_address(AF_INET6, text.substr(0, zone)) && (zone == npos || is_plain_word(text.substr(zone + 1)));
}

void check_user_name(std::string_view name) {
    // A directory service's users have names such as ann@example.org.
    if (name.empty() || name.starts_with('@') || !std::ranges::all_of(split(name, "@"), is_plain_word))
        fail(ErrorClass::arg, "{} is not a user's name", in_quotes(name));
}

std::vector<std::string> expand_host_names(std::string_view pattern) {
    const bool is_bracketed = pattern.starts_with('[') && pattern.ends_with(']');
    if (const auto address = is_bracketed ? pattern.substr(1, pattern.size() - 2) : pattern; is_ipv6_address(address))
        return {std::string(address)};
    if (pattern.find(':') != npos)
        fail(ErrorClass::arg, "{} is neither HOST:SLOTS nor an IPv6 address", in_quotes(pattern));
    std::vector<std::string> names{""};
    std::string_view rest = pattern;
    for (std::size_t open = 0; (open = rest.find('[')) != npos && names.back().size() + open <= longest_name;) {
        const std::size_t close = rest.find(']', open);
        if (close == npos)
            fail(ErrorClass::arg, "the range in {} lacks its ']'", in_quotes(pattern));
        const auto numbers =
            expand_numbers(rest.substr(open + 1, close - open - 1), most_hosts / names.size(), pattern);
        std::vector<std::string> longer;
        for (const std::string& stem : names)
            for (const std::string& number : numbers)
                longer.push_back(std::string(stem).append(rest, 0, open).append(number));
        names = std::move(longer);
        rest.remove_prefix(close + 1);
    }
    for (std::string& name : names)
        check_host_name(name.append(rest));
    return names;
}

std::vector<std::string_view> split_host_list(std::string_view list) {
    std::vector<std::string_view> items;
    bool is_in_brackets = false;
    for (std::size_t start = 0, end = 0; end <= list.size(); ++end) {
        if (end == list.size() || (!is_in_brackets && std::string_view(", \t\r\n").find(list[end]) != npos)) {
            if (end > start)
                items.push_back(list.substr(start, end - start));
            start = end + 1;
        } else if (list[end] == '[' || list[end] == ']') {
            is_in_brackets = list[end] == '[';
        }
    }
    return items;
}

} // namespace tutti::launcher
