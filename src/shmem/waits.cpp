#include "engine/progress/wait.hpp"
#include "shmem/runtime.hpp"

namespace tutti::shmem {
namespace {

template <typename Integer>
bool is_met_as(const Watch& watch, std::size_t index) {
    return holds(__atomic_load_n(static_cast<const Integer*>(watch.words) + index, __ATOMIC_ACQUIRE), watch.comparison,
                 static_cast<const Integer*>(watch.values)[watch.has_many_values ? index : 0]);
}

bool is_met(const Watch& watch, std::size_t index) {
    const datatype::ElementInfo& element = info(watch.element);
    const bool is_signed = element.category == datatype::Category::signed_integer;
    if (element.size == 8)
        return is_signed ? is_met_as<std::int64_t>(watch, index) : is_met_as<std::uint64_t>(watch, index);
    if (element.size == 4)
        return is_signed ? is_met_as<std::int32_t>(watch, index) : is_met_as<std::uint32_t>(watch, index);
    return is_signed ? is_met_as<std::int16_t>(watch, index) : is_met_as<std::uint16_t>(watch, index);
}

bool includes(const Watch& watch, std::size_t index) {
    return !watch.excluded || watch.excluded[index] == 0;
}

bool is_empty(const Watch& watch) {
    for (std::size_t index = 0; index < watch.count; ++index)
        if (includes(watch, index))
            return false;
    return true;
}

/// Looks once or, if the mode is blocking, until `look` succeeds or plainly never will.
template <typename Look>
bool await(Caller caller, const Watch& watch, Mode mode, Look look) {
    return guarded(caller, [&](Runtime&) {
        if (watch.comparison < Comparison::equal || watch.comparison > Comparison::at_least)
            fail(ErrorClass::arg, "{} is not one of the SHMEM_CMP_ comparisons", static_cast<int>(watch.comparison));
        require_symmetric(watch.words, bytes_of(watch.count, info(watch.element).size), "variable");
        if (look())
            return true;
        if (mode == Mode::nonblocking)
            engine::poll();
        else if (!is_empty(watch))
            engine::wait_until(look, engine::Wakeup::variable);
        return mode == Mode::blocking;
    });
}

} // namespace

bool await_all(Caller caller, const Watch& watch, Mode mode) {
    std::size_t index = 0;
    return await(caller, watch, mode, [&] {
        while (index < watch.count && (!includes(watch, index) || is_met(watch, index)))
            ++index;
        return index == watch.count;
    });
}

std::size_t await_any(Caller caller, const Watch& watch, Mode mode) {
    // Repeated calls must in the end give every index that qualifies, so each look starts somewhere else.
    static constinit std::uint64_t looks = 0;
    std::size_t found = SIZE_MAX;
    await(caller, watch, mode, [&] {
        const std::uint64_t start = mix(0, ++looks) / 2;
        for (std::size_t step = 0; step < watch.count && found == SIZE_MAX; ++step)
            if (const std::size_t index = (start + step) % watch.count; includes(watch, index) && is_met(watch, index))
                found = index;
        return found != SIZE_MAX;
    });
    return found;
}

std::size_t await_some(Caller caller, const Watch& watch, std::size_t* indices, Mode mode) {
    std::size_t found = 0;
    await(caller, watch, mode, [&] {
        for (std::size_t index = 0; index < watch.count; ++index)
            if (includes(watch, index) && is_met(watch, index))
                indices[found++] = index;
        return found > 0;
    });
    return found;
}

std::uint64_t await_signal(Caller caller, const std::uint64_t* word, Comparison comparison, std::uint64_t value) {
    std::uint64_t seen = 0;
    await(caller, {word, 1, Element::uint64, comparison, &value}, Mode::blocking,
          [&] { return holds(seen = __atomic_load_n(word, __ATOMIC_ACQUIRE), comparison, value); });
    return seen;
}

void poll(Caller caller) {
    guarded(caller, [](Runtime&) { engine::poll(); });
}

} // namespace tutti::shmem
