#include "base/printable.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

namespace tutti {
namespace {

/// The length of the UTF-8 sequence that the text starts with; 0 if that is broken, or a control character.
std::size_t printable_length(std::string_view text) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(at < text.size() ? text[at] : 0); };
    if (byte(0) < 0x80)
        return byte(0) >= ' ' && byte(0) != 0x7f;
    const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
    for (std::size_t at = 1; at < length; ++at)
        if (std::countl_one(byte(at)) != 1)
            return 0;
    return byte(0) < 0xc2 || byte(0) > 0xf4 || (byte(0) == 0xc2 && byte(1) < 0xa0) ? 0 : length;
}

} // namespace

std::string printable(std::string text) {
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t length = printable_length(std::string_view(text).substr(at));
        if (length == 0)
            text[at] = '?';
        at += std::max<std::size_t>(length, 1);
    }
    return text;
}

} // namespace tutti
