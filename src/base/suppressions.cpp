#include "base/suppressions.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

#include <fmt/ranges.h>

#include <array>

namespace tutti {
namespace {

/// In the order of Finding.
constexpr std::array<std::string_view, 10> finding_names{
    "signature", "changed-buffer", "overlap",     "buffering", "epoch",
    "conflict",  "thread-level",   "active-free", "leftover",  "leak"};

std::optional<Finding> parse_finding(std::string_view typed) {
    std::string name = lower_case(typed);
    std::ranges::replace(name, '_', '-');
    if (name == "all")
        return {};
    const auto* const found = std::ranges::find(finding_names, name);
    if (found == finding_names.end())
        fail(ErrorClass::arg, "{} is no kind of finding to suppress; there are all, {}", in_quotes(typed),
             fmt::join(finding_names, ", "));
    return static_cast<Finding>(found - finding_names.begin());
}

} // namespace

std::string_view name_of(Finding kind) {
    return finding_names.at(static_cast<std::size_t>(kind));
}

std::vector<Suppression> parse_suppressions(std::string_view text) {
    std::vector<Suppression> all;
    for (const std::string_view entry : split(text, ",\n")) {
        const std::size_t colon = entry.find(':');
        const std::string_view library = colon == npos ? "" : trimmed(entry.substr(colon + 1));
        if (!trimmed(entry).empty())
            all.push_back(
                {parse_finding(trimmed(entry.substr(0, colon))), std::string(library.substr(library.rfind('/') + 1))});
    }
    return all;
}

} // namespace tutti
