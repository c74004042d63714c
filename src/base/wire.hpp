#pragma once

#include "base/process_name.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

/// The encoding of what passes between processes off the message path. Numbers are little-endian, at their own width;
/// a string, vector or map is a 32-bit length and then its elements. A struct takes part by listing its fields:
///     static auto wire(auto& self) { return std::tie(self.first, self.second); }
namespace tutti::wire {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
concept Record = requires(T& record) {
    T::wire(record);
};

class Writer {
public:
    template <Number T>
    void put(T number) {
        put_bits(static_cast<std::uint64_t>(number), sizeof number);
    }
    void put(ProcessName name) { put_all(name.job, name.rank); }
    void put(std::string_view text);

    template <typename T>
    void put(const std::vector<T>& elements) {
        put_length(elements.size());
        for (const T& element : elements)
            put(element);
    }

    template <typename T, std::size_t N>
    void put(const std::array<T, N>& elements) {
        for (const T& element : elements)
            put(element);
    }

    template <typename Key, typename T>
    void put(const std::map<Key, T>& entries) {
        put_length(entries.size());
        for (const auto& [key, value] : entries)
            put_all(key, value);
    }

    template <Record T>
    void put(const T& record) {
        std::apply([this](const auto&... fields) { this->put_all(fields...); }, T::wire(record));
    }

    template <typename... T>
    void put_all(const T&... values) {
        (put(values), ...);
    }

    std::string take() { return std::move(bytes_); }

private:
    void put_bits(std::uint64_t bits, std::size_t width);
    void put_length(std::size_t length);

    std::string bytes_;
};

/// Believes nothing: bytes that run out or are left over throw an Error. An enum may come back holding any number.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    template <Number T>
    void get(T& number) {
        number = static_cast<T>(get_bits(sizeof number));
    }
    void get(ProcessName& name) { get_all(name.job, name.rank); }
    void get(std::string& text) { text = get_bytes(get_length()); }

    template <typename T>
    void get(std::vector<T>& elements) {
        for (std::size_t left = get_length(); left > 0; --left)
            get(elements.emplace_back());
    }

    template <typename T, std::size_t N>
    void get(std::array<T, N>& elements) {
        for (T& element : elements)
            get(element);
    }

    template <typename Key, typename T>
    void get(std::map<Key, T>& entries) {
        for (std::size_t left = get_length(); left > 0; --left) {
            Key key{};
            get(key);
            get(entries.try_emplace(entries.end(), std::move(key))->second);
        }
    }

    template <Record T>
    void get(T& record) {
        std::apply([this](auto&... fields) { this->get_all(fields...); }, T::wire(record));
    }

    template <typename... T>
    void get_all(T&... values) {
        (get(values), ...);
    }

    void expect_end() const;

private:
    std::string_view get_bytes(std::size_t count);
    std::uint64_t get_bits(std::size_t width);
    std::size_t get_length() { return get_bits(sizeof(std::uint32_t)); }

    std::string_view rest_;
};

template <typename... T>
std::string encode(const T&... values) {
    Writer writer;
    writer.put_all(values...);
    return writer.take();
}

template <typename T>
T decode(std::string_view bytes) {
    Reader reader(bytes);
    T value{};
    reader.get(value);
    reader.expect_end();
    return value;
}

} // namespace tutti::wire
