#pragma once

#include "base/immortal.hpp"
#include "base/pool.hpp"

#include <memory>

namespace tutti::mpi::tool {

/// Why a call of the tool interface, MPI_T, fails. Those calls return codes of their own and call no error handler.
enum class Refusal : std::uint8_t {
    invalid,
    invalid_index,
    invalid_name,
    invalid_handle,
    invalid_session,
    not_initialized,
    cvar_set_never,
    pvar_no_startstop,
    pvar_no_write,
};

struct Refused : std::exception {
    explicit Refused(Refusal refusal) : refusal(refusal) {}

    Refusal refusal;
};

template <typename Table>
auto& row(const Table& table, int index) {
    if (index < 0 || index >= std::ssize(table))
        throw Refused(Refusal::invalid_index);
    return table[index];
}

/// The bits of a tool's handle, which may be any.
using Handle = std::uintptr_t;

/// Owns the objects behind one type of handle, so that a stale handle is refused.
template <typename T, Refusal Invalid = Refusal::invalid_handle>
class Handles {
public:
    static Handle add(T object) {
        auto owned = std::make_unique<T>(std::move(object));
        const Index index = pool->insert(owned.get());
        static_cast<void>(owned.release());
        return index;
    }

    static T& at(Handle handle) {
        T* object = handle < pool->end() ? pool->find(static_cast<Index>(handle)) : nullptr;
        if (!object)
            throw Refused(Invalid);
        return *object;
    }

    static void remove(Handle handle) {
        const std::unique_ptr<T> object(&at(handle));
        pool->erase(static_cast<Index>(handle));
    }

    /// `visit(handle, object)` may add and remove.
    template <typename Visit>
    static void for_each(Visit visit) {
        for (Index index = Pool<T>::reserved; index < pool->end(); ++index)
            if (T* object = pool->find(index))
                visit(Handle{index}, *object);
    }

    static void clear() {
        for_each([](Handle handle, T& /*object*/) { remove(handle); });
    }

private:
    static inline constinit Immortal<Pool<T>> pool;
};

} // namespace tutti::mpi::tool
