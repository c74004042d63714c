#pragma once

#include "c/arguments.hpp"

#include <algorithm>
#include <memory>

// What the calls of the tool interface, MPI_T, share. They return codes of their own and call no error handler.
namespace tutti::c::tool {

/// Ends a call with one of the MPI_T_ERR codes.
[[noreturn]] void refuse(int code);
/// The code for what a call threw.
int code_for(const std::exception& error);
bool is_initialized();

template <typename Body>
int call(Body body) {
    if (!is_initialized())
        return MPI_T_ERR_NOT_INITIALIZED;
    try {
        body();
        return MPI_SUCCESS;
    } catch (const std::exception& error) {
        return code_for(error);
    }
}

/// The calls that describe something skip each output that is a null pointer.
template <typename T>
void give(T* to, std::type_identity_t<T> value) {
    if (to)
        *to = value;
}

/// MPI 5.0, section 15.3.3.
inline void give(char* to, int* length, std::string_view value) {
    if (!length)
        return;
    if (!to)
        *length = 0;
    offer_text(value, to, *length, "a string");
}

template <typename Table>
auto& row(const Table& table, int index) {
    if (index < 0 || index >= std::ssize(table))
        refuse(MPI_T_ERR_INVALID_INDEX);
    return table[index];
}

/// The whole of a call that counts.
inline int give_count(int* to, std::size_t count) {
    return call([&] { required(to, "the count") = static_cast<int>(count); });
}

/// The whole of a call that finds the row for which `is_named(row, name)` holds.
template <typename Table, typename IsNamed>
int give_index(const Table& table, const char* name, int* index, IsNamed is_named) {
    return call([&] {
        const std::string_view wanted = text(name, "name");
        const auto found =
            std::find_if(std::begin(table), std::end(table), [&](auto& each) { return is_named(each, wanted); });
        if (found == std::end(table))
            refuse(MPI_T_ERR_INVALID_NAME);
        required(index, "the index") = static_cast<int>(found - std::begin(table));
    });
}

/// Owns the objects behind one type of handle, so that a stale handle gets the code `Invalid`.
template <typename T, typename Handle, int Invalid = MPI_T_ERR_INVALID_HANDLE>
class Handles {
public:
    static Handle add(T object) {
        auto owned = std::make_unique<T>(std::move(object));
        const Index index = pool->insert(owned.get());
        static_cast<void>(owned.release());
        return handle_at(index);
    }

    /// Null if it names nothing.
    static T* find(Handle handle) {
        const auto bits = reinterpret_cast<std::uintptr_t>(handle);
        return bits < pool->end() ? pool->find(static_cast<Index>(bits)) : nullptr;
    }

    static T& at(Handle handle) {
        T* object = find(handle);
        if (!object)
            refuse(Invalid);
        return *object;
    }

    static void remove(Handle handle) {
        delete &at(handle);
        pool->erase(static_cast<Index>(reinterpret_cast<std::uintptr_t>(handle)));
    }

    /// `visit(handle, object)` may add and remove.
    template <typename Visit>
    static void for_each(Visit visit) {
        for (Index index = Pool<T>::reserved; index < pool->end(); ++index)
            if (T* object = pool->find(index))
                visit(handle_at(index), *object);
    }

    static void clear() {
        for_each([](Handle handle, T& /*object*/) { remove(handle); });
    }

private:
    static Handle handle_at(Index index) { return reinterpret_cast<Handle>(std::uintptr_t{index}); }

    static inline constinit Immortal<Pool<T>> pool;
};

/// The names of the values 0, 1 and so on.
struct Enumeration {
    std::string_view name;
    std::span<const std::string_view> items;
};

/// The one enumeration that there is: the names of an event's elements.
extern const Enumeration event_elements;
inline MPI_T_enum handle_of(const Enumeration& enumeration) {
    return reinterpret_cast<MPI_T_enum>(const_cast<Enumeration*>(&enumeration));
}

int count_control_variables();
int count_performance_variables();
int count_events();

/// The last MPI_T_finalize frees whatever the tool has left.
void free_control_handles();
void free_performance_handles();
void free_event_handles();

} // namespace tutti::c::tool
