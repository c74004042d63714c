#include "runtime/stacks/python_lines.hpp"

namespace tutti::runtime {
namespace {

/// Pairs of a distance in bytes and one in lines. Up to 3.9 the line changes after those bytes, and in 3.10 before.
int delta_by_pairs(std::string_view table, std::int64_t offset, bool changes_before) {
    constexpr int no_line = -128;
    int delta = 0;
    for (; table.size() >= 2; table.remove_prefix(2)) {
        const bool is_last = (offset -= static_cast<std::uint8_t>(table[0])) < 0;
        const int step = static_cast<std::int8_t>(table[1]); // NOLINT(bugprone-signed-char-misuse): it is signed
        if (changes_before ? step != no_line : !is_last)
            delta += step;
        if (is_last)
            break;
    }
    return delta;
}

/// Six bits to a byte, the lowest first; the lowest of all is the sign.
int signed_varint(std::string_view bytes) {
    unsigned value = 0;
    for (unsigned shift = 0; const char byte : bytes.substr(0, 5)) {
        value |= (byte & 63U) << shift;
        shift += 6;
        if ((byte & 64) == 0)
            break;
    }
    return (value & 1 ? -1 : 1) * static_cast<int>(value >> 1);
}

/// Only an entry's first byte has the top bit. It holds a form, and how many two-byte instructions the entry covers.
int delta_by_locations(std::string_view table, std::int64_t offset) {
    constexpr int first_one_line_form = 10;
    constexpr int form_without_columns = 13;
    constexpr int form_without_location = 15;
    int delta = 0;
    for (; !table.empty() && offset >= 0; table.remove_prefix(1)) {
        const auto head = static_cast<std::uint8_t>(table[0]);
        if (head < 128)
            continue;
        if (const int form = head >> 3 & 15; form >= first_one_line_form && form < form_without_columns)
            delta += form - first_one_line_form;
        else if (form >= form_without_columns && form < form_without_location)
            delta += signed_varint(table.substr(1));
        offset -= std::int64_t{2} * ((head & 7) + 1);
    }
    return delta;
}

} // namespace

int python_line_delta(int minor, std::string_view table, std::int64_t offset) {
    return minor <= 10 ? delta_by_pairs(table, offset, minor == 10) : delta_by_locations(table, offset);
}

} // namespace tutti::runtime
