#pragma once

#include <nlohmann/json.hpp>

namespace tutti::command {

using Json = nlohmann::ordered_json;

/// On one line, with U+FFFD for whatever is not UTF-8.
inline std::string to_text(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace tutti::command
