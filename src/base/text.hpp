#pragma once

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tutti {

inline constexpr std::size_t npos = std::string_view::npos;

/// The number that `text` holds, if it holds nothing else and the number fits.
template <typename T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
    T value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    if (error != std::errc{} || end != text.end())
        return {};
    return value;
}

inline bool equal_ignoring_case(std::string_view one, std::string_view other) {
    return one.size() == other.size() && (one.empty() || strncasecmp(one.data(), other.data(), one.size()) == 0);
}

/// The pieces of `text` between any of the `separators`, without the empty ones.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

/// Text that is copied from a web page has no-break spaces.
inline constexpr std::array<std::string_view, 6> blanks{" ", "\t", "\r", "\v", "\f", "\xc2\xa0"};

inline std::string_view trimmed(std::string_view text) {
    for (std::size_t before = npos; std::exchange(before, text.size()) != text.size();) {
        for (const std::string_view blank : blanks) {
            text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
            text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
        }
    }
    return text;
}

inline std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

/// Follows a report's heading. Names come from the program, and must not break a line or act on the terminal.
inline std::string as_report_line(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
    return "\n  " + text.substr(0, text.find_last_not_of(' ') + 1);
}

} // namespace tutti
