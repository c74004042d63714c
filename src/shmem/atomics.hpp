#pragma once

#include "shmem/api.hpp"

// Atomic operations: one instruction where the word is mapped. A target carries out those that come by message with
// the processor's atomics too, so the two ways can meet at one word. See rma::Updates for network adapters.
namespace tutti::shmem {

template <Operation Op, typename T>
[[gnu::always_inline]] inline T apply_atomically(T* word, T operand) {
    T old;
    if constexpr (Op == Operation::no_op)
        __atomic_load(word, &old, __ATOMIC_SEQ_CST);
    else if constexpr (Op == Operation::replace)
        __atomic_exchange(word, &operand, &old, __ATOMIC_SEQ_CST);
    else if constexpr (Op == Operation::sum)
        old = __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST);
    else if constexpr (Op == Operation::band)
        old = __atomic_fetch_and(word, operand, __ATOMIC_SEQ_CST);
    else if constexpr (Op == Operation::bor)
        old = __atomic_fetch_or(word, operand, __ATOMIC_SEQ_CST);
    else
        old = __atomic_fetch_xor(word, operand, __ATOMIC_SEQ_CST);
    return old;
}

template <typename T>
[[gnu::always_inline]] inline T* view_of(const T* object, int pe) {
    return reinterpret_cast<T*>(addresses.view(object, sizeof(T), pe));
}

template <typename T>
[[gnu::always_inline]] inline T* view_for_atomics(const T* word, int pe) {
    return sizeof(T) == 8 && addresses.leaves_words_to_adapters ? nullptr : view_of(word, pe);
}

/// Out of line, so that the direct path needs no stack.
template <typename T>
[[gnu::noinline]] T fetch_by_message(Caller caller, Operation operation, const T* word, T operand, int pe) {
    T old;
    update_by_message(caller, word, {operation, sizeof(T), &operand, &old}, pe);
    return old;
}

template <typename T>
[[gnu::noinline]] void start_by_message(Caller caller, Operation operation, T* old, const T* word, T operand, int pe) {
    update_by_message(caller, word, {operation, sizeof(T), &operand, old, nullptr, Mode::nonblocking}, pe);
}

template <Operation Op, typename T>
T fetch_and(Caller caller, const T* word, T operand, int pe) {
    if (T* view = view_for_atomics(word, pe)) [[likely]]
        return apply_atomically<Op>(view, operand);
    return fetch_by_message(caller, Op, word, operand, pe);
}

/// Is complete after the next quiet. `old` may be null.
template <Operation Op, typename T>
void start_update(Caller caller, T* old, const T* word, T operand, int pe) {
    T* view = view_for_atomics(word, pe);
    if (!view) [[unlikely]]
        start_by_message(caller, Op, old, word, operand, pe);
    else if (old)
        *old = apply_atomically<Op>(view, operand);
    else if (Op == Operation::replace)
        __atomic_store(view, &operand, __ATOMIC_RELEASE);
    else
        apply_atomically<Op>(view, operand);
}

template <typename T>
void compare_and_swap(Caller caller, T* old, T* word, T expected, T operand, int pe, Mode mode) {
    if (T* view = view_for_atomics(word, pe)) [[likely]] {
        __atomic_compare_exchange_n(view, &expected, operand, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        *old = expected;
    } else {
        update_by_message(caller, word, {Operation::replace, sizeof(T), &operand, old, &expected, mode}, pe);
    }
}

template <typename T>
T compare_and_swap(Caller caller, T* word, T expected, T operand, int pe) {
    T old;
    compare_and_swap(caller, &old, word, expected, operand, pe, Mode::blocking);
    return old;
}

} // namespace tutti::shmem
