#pragma once

namespace tutti::audit {

/// What follows `prefix` in `text`, or null if it does not start so.
inline const char* after(const char* text, const char* prefix) {
    for (; *prefix; ++text, ++prefix)
        if (*text != *prefix)
            return nullptr;
    return text;
}

/// What follows the first `part` in `text`, or null.
inline const char* after_first(const char* text, const char* part) {
    for (; *text; ++text)
        if (const char* rest = after(text, part))
            return rest;
    return nullptr;
}

} // namespace tutti::audit
