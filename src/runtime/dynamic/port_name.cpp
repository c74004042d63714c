#include "runtime/dynamic/port_name.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_hash.hpp"
#include "registry/message_stream.hpp"

#include <algorithm>

namespace tutti::runtime {
namespace {

constexpr std::size_t checksum_length = 9;
constexpr std::size_t port_digits = 4;
constexpr std::size_t word_digits = 16;

template <typename T>
T from_hexadecimal(std::string_view digits) {
    return parse_integer<T>(digits, 16).value_or(0);
}

std::string place_text(const os::Listening& place) {
    std::string text = fmt::format("-{:04x}", place.port);
    for (const unsigned char byte : place.address.bytes)
        text += fmt::format("{:02x}", byte);
    return text;
}

os::Listening parse_place(std::string_view digits) {
    os::Listening place{{}, from_hexadecimal<std::uint16_t>(digits.substr(0, port_digits))};
    for (std::size_t at = port_digits; at < digits.size(); at += 2)
        place.address.bytes += static_cast<char>(from_hexadecimal<std::uint8_t>(digits.substr(at, 2)));
    // Any other length then fails the comparison with the name.
    if (!place.address.is_v6())
        place.address.bytes.resize(4);
    return place;
}

os::Secret parse_secret(std::string_view digits) {
    return {from_hexadecimal<std::uint64_t>(digits.substr(0, word_digits)),
            from_hexadecimal<std::uint64_t>(digits.substr(std::min(word_digits, digits.size())))};
}

} // namespace

std::string PortName::text() const {
    std::string text = fmt::format("tutti{}-{:016x}-{:016x}-{:x}", registry::protocol_version, id, secret, daemon);
    std::vector<os::Listening> places = listener.places;
    std::erase_if(places, [](const os::Listening& place) { return place.address.is_loopback(); });
    std::stable_partition(places.begin(), places.end(), [](const auto& place) { return !place.address.is_v6(); });
    if (!places.empty())
        for (const os::Secret& each : {listener.knock, listener.answer})
            text += fmt::format("-{:016x}{:016x}", each.high, each.low);
    for (const os::Listening& place : places)
        if (const std::string more = place_text(place); text.size() + more.size() + checksum_length <= longest)
            text += more;
    return text + fmt::format("-{:08x}", mix_text(0, text) >> 32);
}

PortName PortName::parse(std::string_view text) {
    enum Field { id_field = 1, secret_field, daemon_field, knock_field, answer_field, first_place };
    std::vector<std::string_view> fields = split(text.substr(0, longest), "-");
    if (!fields.empty())
        fields.pop_back();
    fields.resize(std::max<std::size_t>(fields.size(), first_place));
    PortName name{from_hexadecimal<std::uint64_t>(fields[id_field]),
                  from_hexadecimal<std::uint64_t>(fields[secret_field]),
                  from_hexadecimal<DaemonId>(fields[daemon_field]),
                  {"the port's host", "", {}, parse_secret(fields[knock_field]), parse_secret(fields[answer_field])}};
    for (std::size_t field = first_place; field < fields.size(); ++field)
        name.listener.places.push_back(parse_place(fields[field]));
    if (name.daemon < 0 || name.text() != text)
        fail(ErrorClass::port, "'{}' is not the name of a port", text);
    return name;
}

std::string PortName::socket_name() const {
    return fmt::format("port/{:016x}", id);
}

bool is_port_of(JobId job, std::string_view socket_name) {
    return socket_name.starts_with(fmt::format("port/{:08x}", job));
}

} // namespace tutti::runtime
