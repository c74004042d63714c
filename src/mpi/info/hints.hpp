#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::mpi {

/// The contents of an info object: keys with their values, in the order in which the keys were first set.
class Hints {
public:
    struct Entry {
        std::string key;
        std::string value;
    };

    constexpr Hints() = default;
    Hints(std::initializer_list<Entry> entries) : entries_(entries) {}

    const std::vector<Entry>& entries() const { return entries_; }

    std::optional<std::string_view> get(std::string_view key) const;
    /// Nothing unless the value is "true" or "false", give or take spaces round it.
    std::optional<bool> get_flag(std::string_view key) const;

    void set(std::string_view key, std::string_view value);
    /// False if there was no such key.
    bool erase(std::string_view key);

private:
    std::vector<Entry> entries_;
};

} // namespace tutti::mpi
