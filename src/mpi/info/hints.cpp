#include "mpi/info/hints.hpp"

#include "base/text.hpp"

namespace tutti::mpi {

std::optional<std::string_view> Hints::get(std::string_view key) const {
    for (const Entry& entry : entries_)
        if (entry.key == key)
            return entry.value;
    return {};
}

std::optional<bool> Hints::get_flag(std::string_view key) const {
    const std::vector<std::string_view> words = split(get(key).value_or(""), " ");
    if (words.size() != 1 || (words[0] != "true" && words[0] != "false"))
        return {};
    return words[0] == "true";
}

void Hints::set(std::string_view key, std::string_view value) {
    for (Entry& entry : entries_) {
        if (entry.key == key) {
            entry.value = value;
            return;
        }
    }
    entries_.push_back({std::string(key), std::string(value)});
}

bool Hints::erase(std::string_view key) {
    return std::erase_if(entries_, [&](const Entry& entry) { return entry.key == key; }) > 0;
}

} // namespace tutti::mpi
