#pragma once

#include "c/coll/counts.hpp"
#include "c/guard.hpp"
#include "mpi/type/type.hpp"

#include <string_view>

// Checks and conversions of the arguments that many calls share. `name` is the argument's, for the error message.
namespace tutti::c {

using datatype::Buffer;

/// What a pointer argument points to. Throws if it is null.
template <typename T>
T& required(T* pointer, const char* name) {
    if (!pointer) [[unlikely]]
        fail(ErrorClass::arg, "{} is a null pointer", name);
    return *pointer;
}

inline CountOut required(CountOut pointer, const char* name) {
    if (!pointer) [[unlikely]]
        fail(ErrorClass::arg, "{} is a null pointer", name);
    return pointer;
}

inline Count non_negative(Count value, const char* name, ErrorClass error_class = ErrorClass::count) {
    if (value < 0) [[unlikely]]
        fail(error_class, "{} is {}, but must not be negative", name, value);
    return value;
}

/// An array argument of `count` elements, which may be null only if there are none.
template <typename T>
std::span<T> array(T* elements, Count count, const char* name) {
    if (count < 0) [[unlikely]]
        fail(ErrorClass::count, "{} is said to have {} elements", name, count);
    return {count > 0 ? &required(elements, name) : elements, static_cast<std::size_t>(count)};
}

inline std::string_view text(const char* characters, const char* name) {
    return &required(characters, name);
}

inline std::string_view text_within(const char* characters, std::size_t longest, const char* name,
                                    ErrorClass error_class) {
    const std::string_view value = text(characters, name);
    if (value.size() > longest)
        fail(error_class, "{} has {} characters, but may have at most {}", name, value.size(), longest);
    return value;
}

/// Copies as much of `value` as fits in `capacity` characters with a terminator, and gives the length copied.
inline int copy_text(std::string_view value, char* to, std::size_t capacity) {
    const std::size_t length = value.copy(to, capacity - 1);
    to[length] = '\0';
    return static_cast<int>(length);
}

/// Copies what fits into a buffer of `capacity` characters, which may be 0, and sets that to what all would need.
inline void offer_text(std::string_view value, char* to, int& capacity, const char* name) {
    if (capacity < 0)
        fail(ErrorClass::arg, "the length of {} is {}, but must not be negative", name, capacity);
    if (capacity > 0)
        copy_text(value, &required(to, name), capacity);
    capacity = static_cast<int>(value.size()) + 1;
}

/// An array of ranks, lengths or the like, whose number of elements is the argument `count_name`.
template <typename T>
std::span<T> list(T* elements, int count, const char* name, const char* count_name) {
    return array(elements, non_negative(count, count_name, ErrorClass::arg), name);
}

[[gnu::always_inline]] inline mpi::Type& committed_type(MPI_Datatype handle) {
    auto& type = object<mpi::Type>(handle);
    if (!type.is_committed()) [[unlikely]]
        fail(ErrorClass::type, "the datatype is not committed; call MPI_Type_commit on it first");
    return type;
}

/// It has yet to be asked where its memory lies.
[[gnu::always_inline]] inline Buffer unclassified_buffer(const void* data, Count count,
                                                         const datatype::Datatype& layout, const char* name) {
    if (count < 0) [[unlikely]]
        fail(ErrorClass::count, "the count of {} is {}, but must not be negative", name, count);
    // Null is MPI_BOTTOM, which makes sense only with a type that holds addresses.
    if (checked_multiply(count, layout.size()) > 0 && !data && layout.true_lower_bound() == 0) [[unlikely]]
        fail(ErrorClass::buffer, "{} is a null pointer, but its count is {}", name, count);
    if (data == MPI_IN_PLACE && count > 0) [[unlikely]]
        fail(ErrorClass::buffer, "{} is MPI_IN_PLACE, which is not allowed there", name);
    return {datatype::displace(data, 0), count, &layout};
}

[[gnu::always_inline]] inline Buffer buffer(const void* data, Count count, const datatype::Datatype& layout,
                                            const char* name) {
    unclassified_buffer(data, count, layout, name);
    return datatype::classified(data, count, layout);
}

[[gnu::always_inline]] inline Buffer buffer(const void* data, Count count, const mpi::Type& type,
                                            const char* name = "buf") {
    return buffer(data, count, type.layout(), name);
}

/// Programs leave the type of an empty buffer null.
[[gnu::always_inline]] inline Buffer buffer(const void* data, Count count, MPI_Datatype type,
                                            const char* name = "buf") {
    if (type == null_handle<mpi::Type>() && count == 0) [[unlikely]]
        return {};
    return buffer(data, count, committed_type(type), name);
}

} // namespace tutti::c
