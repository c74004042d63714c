#include "fortran/strings.hpp"

#include "fortran/arguments.hpp"

#include <cstring>
#include <string_view>

namespace tutti::fortran {
namespace {

/// No call writes more unless it is told that there is room.
constexpr std::size_t longest_result = std::max({MPI_MAX_LIBRARY_VERSION_STRING, MPI_MAX_PORT_NAME, MPI_MAX_INFO_VAL});

std::string_view trimmed(const char* characters, std::size_t length, Leading leading = Leading::dropped) {
    std::string_view text{characters, length};
    text.remove_suffix(text.size() - (text.find_last_not_of(' ') + 1));
    if (leading == Leading::dropped && !text.empty())
        text.remove_prefix(text.find_first_not_of(' '));
    return text;
}

} // namespace

StringIn::StringIn(const char* characters, std::size_t length, Leading leading)
    : text_(trimmed(characters, length, leading)) {}

StringIn::~StringIn() = default;

// The buffer starts without a terminator, so one that is there afterwards shows that the call wrote a string.
StringOut::StringOut(char* characters, std::size_t length)
    : characters_(characters), length_(length), text_(std::max(length, longest_result) + 1, ' ') {}

StringOut::~StringOut() {
    const std::size_t written = text_.find('\0');
    if (written == std::string::npos)
        return;
    std::memset(characters_, ' ', length_);
    text_.copy(characters_, std::min(written, length_));
}

StringList StringList::counted(const char* characters, std::size_t length, int count) {
    StringList list;
    for (int i = 0; i < count; ++i, characters += length)
        list.strings_.emplace_back(trimmed(characters, length));
    return list;
}

StringList StringList::until_blank(const char* characters, std::size_t length, bool significant, int stride) {
    StringList list;
    if (!significant || sentinel_at(characters) == Sentinel::argv_null)
        return list;
    for (; !trimmed(characters, length).empty(); characters += length * static_cast<std::size_t>(stride))
        list.strings_.emplace_back(trimmed(characters, length));
    return list;
}

StringList::operator char**() {
    pointers_.clear();
    for (std::string& each : strings_)
        pointers_.push_back(each.data());
    pointers_.push_back(nullptr);
    return pointers_.data();
}

StringLists::StringLists(const char* characters, std::size_t length, int count) {
    if (sentinel_at(characters) == Sentinel::argvs_null)
        return;
    for (int row = 0; row < count; ++row, characters += length)
        lists_.push_back(StringList::until_blank(characters, length, true, count));
    for (StringList& list : lists_)
        pointers_.push_back(list);
}

} // namespace tutti::fortran
