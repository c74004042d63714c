#include "runtime/pmi/pmi_message.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace tutti::runtime::foreign {
namespace {

constexpr std::size_t length_width = 6;

[[noreturn]] void refuse(std::string_view bytes) {
    std::string shown(bytes.substr(0, 60));
    std::ranges::replace_if(
        shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    fail(ErrorClass::other, "the launcher sent '{}', which is no PMI message", shown);
}

/// Words without "=", as in the "msg=key not found" of some launchers, are passed over.
void read_line(std::string_view line, PmiMessage& message) {
    for (const std::string_view word : split(line, " "))
        if (const std::size_t sign = word.find('='); sign != std::string_view::npos)
            message.fields.emplace_back(word.substr(0, sign), word.substr(sign + 1));
}

void read_frame(std::string_view frame, PmiMessage& message) {
    for (std::string_view rest = frame; !rest.empty(); rest.remove_prefix(1)) {
        const std::size_t sign = rest.find('=');
        if (sign == std::string_view::npos)
            refuse(frame);
        std::string& value = message.fields.emplace_back(rest.substr(0, sign), "").second;
        for (rest.remove_prefix(sign + 1); rest.starts_with(";;") || !rest.starts_with(';');) {
            if (rest.empty())
                refuse(frame);
            value += rest.front();
            rest.remove_prefix(rest.front() == ';' ? 2 : 1);
        }
    }
}

/// The bytes that the first message takes, or will take at least.
std::size_t extent_of(std::string_view bytes, PmiVersion version) {
    if (version == PmiVersion::one)
        return std::min(bytes.find('\n'), bytes.size()) + 1;
    if (bytes.size() < length_width)
        return length_width;
    const auto words = split(bytes.substr(0, length_width), " ");
    const auto length = words.size() == 1 ? parse_integer<std::size_t>(words[0]) : std::nullopt;
    if (!length)
        refuse(bytes);
    return length_width + *length;
}

} // namespace

const std::string* PmiMessage::find(std::string_view name) const {
    for (const auto& [key, value] : fields)
        if (key == name)
            return &value;
    return nullptr;
}

const std::string& PmiMessage::text(std::string_view name) const {
    const std::string* value = find(name);
    if (!value)
        fail(ErrorClass::other, "the launcher's '{}' has no '{}'", command, name);
    return *value;
}

int PmiMessage::number(std::string_view name) const {
    const auto value = parse_integer<int>(text(name));
    if (!value)
        fail(ErrorClass::other, "the launcher's '{}' has '{}' for the number '{}'", command, text(name), name);
    return *value;
}

std::string encode(const PmiMessage& message, PmiVersion version) {
    const char separator = version == PmiVersion::one ? ' ' : ';';
    std::string text = "cmd=" + message.command;
    for (const auto& [name, value] : message.fields) {
        text += separator + name + '=';
        for (const char letter : value)
            text.append(version == PmiVersion::two && letter == ';' ? 2 : 1, letter);
    }
    return version == PmiVersion::one ? text + '\n' : fmt::format("{:<{}}{};", text.size() + 1, length_width, text);
}

std::optional<PmiMessage> take_message(std::string_view& bytes, PmiVersion version) {
    const std::size_t extent = extent_of(bytes, version);
    if (extent > PmiMessage::most_bytes)
        refuse(bytes);
    if (extent > bytes.size())
        return {};
    PmiMessage message;
    if (version == PmiVersion::one)
        read_line(bytes.substr(0, extent - 1), message);
    else
        read_frame(bytes.substr(length_width, extent - length_width), message);
    if (message.fields.empty() || message.fields.front().first != "cmd")
        refuse(bytes);
    message.command = std::move(message.fields.front().second);
    message.fields.erase(message.fields.begin());
    bytes.remove_prefix(extent);
    return message;
}

} // namespace tutti::runtime::foreign
