#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::runtime::foreign {

/// How the Process Management Interface writes a message.
enum class PmiVersion {
    /// "cmd=get key=a\n"
    one,
    /// "14    cmd=get;key=a;", where six characters give the length of the rest, and a value's ";" is doubled.
    two,
};

struct PmiMessage {
    static constexpr std::size_t most_bytes = 65536;

    std::string command;
    std::vector<std::pair<std::string, std::string>> fields;

    /// Null if there is no such field.
    const std::string* find(std::string_view name) const;
    /// Each throws if the field is missing or malformed.
    const std::string& text(std::string_view name) const;
    int number(std::string_view name) const;

    friend bool operator==(const PmiMessage&, const PmiMessage&) = default;
};

std::string encode(const PmiMessage& message, PmiVersion version);
/// Takes the first message off `bytes`, if all of it is there. Throws if the bytes cannot become one.
std::optional<PmiMessage> take_message(std::string_view& bytes, PmiVersion version);

} // namespace tutti::runtime::foreign
