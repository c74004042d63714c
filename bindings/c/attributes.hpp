#pragma once

#include "abi/fortran_attributes.hpp"
#include "c/arguments.hpp"
#include "mpi/attributes.hpp"

// The keyval and attribute calls of any kind T of object that has attributes().
namespace tutti::c {

using mpi::AttributeValue;
using mpi::Keyval;

/// The value of one of the ABI's predefined keys, which may be null; nothing for any other key.
std::optional<const AttributeValue*> predefined_attribute(Kind kind, const mpi::Attributes& attributes, int key);

/// Null if the object has no such attribute.
template <typename T>
const AttributeValue* find_attribute(T& on, int key) {
    const auto predefined = predefined_attribute(T::kind, on.attributes(), key);
    return predefined ? *predefined : on.attributes().find(Keyval::with_number(key, T::kind));
}

template <typename T>
Keyval::Copy copy_thunk(int (*function)(HandleOf<T>, int, void*, void*, void*, int*), void* state) {
    if (!function)
        return {};
    // The standard ABI's MPI_COMM_DUP_FN and its like are this number, not functions.
    if (reinterpret_cast<std::uintptr_t>(function) == 1)
        return Keyval::duplicate;
    return [=](Index owner, int key, const AttributeValue& value, std::optional<AttributeValue>& copy) {
        void* copied = nullptr;
        int keeps = 0;
        const int code = function(abi::handle_of<T::kind>(owner), key, state, value.for_c(), &copied, &keeps);
        // A pointer to what Fortran set would dangle once the original has gone.
        if (keeps != 0)
            copy = copied == value.for_c() ? value : AttributeValue::from_c(copied);
        return code;
    };
}

template <typename T>
Keyval::Delete delete_thunk(int (*function)(HandleOf<T>, int, void*, void*), void* state) {
    if (!function)
        return {};
    return [=](Index owner, int key, const AttributeValue& value) {
        return function(abi::handle_of<T::kind>(owner), key, value.for_c(), state);
    };
}

template <typename T>
int create_fortran_keyval(int (*on_copy)(HandleOf<T>, int, void*, void*, void*, int*),
                          int (*on_delete)(HandleOf<T>, int, void*, void*), abi::FortranClosure closure) {
    const auto copy_value = [=](Index owner, int key, const AttributeValue& value,
                                std::optional<AttributeValue>& copy) mutable {
        void* original = reinterpret_cast<void*>(value.for_fortran());
        void* copied = nullptr;
        int keeps = 0;
        const int code = on_copy(abi::handle_of<T::kind>(owner), key, &closure, original, &copied, &keeps);
        if (keeps != 0)
            copy = copied == original ? value : AttributeValue::from_address(reinterpret_cast<Count>(copied));
        return code;
    };
    return Keyval::create(T::kind, copy_value, [=](Index owner, int key, const AttributeValue& value) mutable {
        return on_delete(abi::handle_of<T::kind>(owner), key, reinterpret_cast<void*>(value.for_fortran()), &closure);
    });
}

template <typename T, typename Copy, typename Delete>
int create_keyval(Copy* on_copy, Delete* on_delete, int* key, void* state) {
    return guarded([&] {
        required(key, "keyval");
        if (abi::is_from_fortran(state))
            *key = create_fortran_keyval<T>(on_copy, on_delete, *static_cast<const abi::FortranClosure*>(state));
        else
            *key = Keyval::create(T::kind, copy_thunk<T>(on_copy, state), delete_thunk<T>(on_delete, state));
    });
}

template <typename T>
int free_keyval(int* key) {
    return guarded([&] {
        Keyval::with_number(required(key, "keyval"), T::kind).free();
        *key = MPI_KEYVAL_INVALID;
    });
}

template <typename T>
int set_attribute(HandleOf<T> handle, int key, AttributeValue value) {
    return guarded(handle, [&](T& on) { on.attributes().set(Keyval::with_number(key, T::kind), value, on.index()); });
}

template <typename T>
int set_attribute(HandleOf<T> handle, int key, void* value) {
    if (abi::is_from_fortran(value))
        return set_attribute<T>(handle, key, AttributeValue::from_address(*static_cast<const MPI_Aint*>(value)));
    return set_attribute<T>(handle, key, AttributeValue::from_c(value));
}

template <typename T>
int get_attribute(HandleOf<T> handle, int key, void* value, int* flag) {
    return guarded(handle, [&](T& on) {
        void*& pointer = required(static_cast<void**>(value), "attribute_val");
        const AttributeValue* found = find_attribute(on, key);
        required(flag, "flag") = found != nullptr;
        if (found && abi::is_from_fortran(value))
            *static_cast<MPI_Aint*>(value) = found->for_fortran();
        else if (found)
            pointer = found->for_c();
    });
}

template <typename T>
int delete_attribute(HandleOf<T> handle, int key) {
    return guarded(handle, [&](T& on) { on.attributes().erase(Keyval::with_number(key, T::kind), on.index()); });
}

} // namespace tutti::c
