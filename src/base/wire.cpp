#include "base/wire.hpp"

#include "base/numbers.hpp"

namespace tutti::wire {

void Writer::put(std::string_view text) {
    put_length(text.size());
    bytes_ += text;
}

void Writer::put_bits(std::uint64_t bits, std::size_t width) {
    for (std::size_t byte = 0; byte < width; ++byte)
        bytes_ += static_cast<char>(bits >> (8 * byte));
}

void Writer::put_length(std::size_t length) {
    put(checked_cast<std::uint32_t>(length));
}

void Reader::expect_end() const {
    if (!rest_.empty())
        fail(ErrorClass::other, "a garbled message has {} bytes too many", rest_.size());
}

std::string_view Reader::get_bytes(std::size_t count) {
    if (count > rest_.size())
        fail(ErrorClass::other, "a garbled message ends {} bytes early", count - rest_.size());
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
}

std::uint64_t Reader::get_bits(std::size_t width) {
    const std::string_view bytes = get_bytes(width);
    std::uint64_t bits = 0;
    for (std::size_t byte = 0; byte < width; ++byte)
        bits |= std::uint64_t{static_cast<unsigned char>(bytes[byte])} << (8 * byte);
    return bits;
}

} // namespace tutti::wire
