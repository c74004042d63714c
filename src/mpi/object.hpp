#pragma once

#include "base/immortal.hpp"
#include "base/pool.hpp"
#include "base/ref.hpp"
#include "mpi/check/origins.hpp"
#include "mpi/predefined.hpp"

namespace tutti::mpi {

/// An object to which the program can hold handles. Each handle is a reference, so the object outlives its last
/// handle for as long as an operation uses it.
class Handled : public RefCounted {
public:
    /// Zero until the first handle is given out; then fixed for the object's life.
    Index index() const { return index_; }
    bool is_predefined() const { return index_ != null_index && index_ < Pool<Handled>::reserved; }
    /// How many handles the program has been given and has not freed.
    std::uint32_t handles() const { return handles_; }

    /// Takes a handle back, which may destroy the object. A predefined object ignores it.
    void free_handle() {
        if (is_predefined())
            return;
        if (handles_ == 0) [[unlikely]]
            fail(ErrorClass::arg, "the handle has already been freed");
        --handles_;
        release();
    }

protected:
    Index index_ = null_index;
    std::uint32_t handles_ = 0;
};

/// Base of each kind of object, with that kind's pool. T names itself in `noun` and has an `invalid` error class.
/// If it has `static T* make_predefined(Index)`, its predefined objects are made when they are first named.
template <typename T, Kind K, typename Base = Handled>
class Object : public Base {
public:
    static constexpr Kind kind = K;

    using Base::Base;
    ~Object() override {
        if (this->index_ != null_index)
            pool->erase(this->index_);
    }

    /// Null if the index names no object.
    [[gnu::always_inline]] static T* find(Index index) {
        T* object = pool->find(index);
        if constexpr (requires { T::make_predefined(index); }) {
            if (!object) [[unlikely]]
                return first_use(index);
        }
        return object;
    }

    /// One past the highest index that `find` may know.
    static Index end_of_indices() { return pool->end(); }

    /// Gives the program one more handle.
    Index make_handle() {
        if (this->index_ == null_index)
            this->index_ = pool->insert(static_cast<T*>(this));
        else if (this->is_predefined())
            return this->index_;
        if constexpr (check::must_be_freed(K)) {
            if (this->handles_ == 0)
                check::note_origin(K, this->index_);
        }
        ++this->handles_;
        this->retain();
        return this->index_;
    }

    /// Puts the object under a predefined handle, which keeps it alive.
    void predefine(Index index) {
        pool->insert_reserved(index, static_cast<T*>(this));
        this->index_ = index;
        this->retain();
    }

    /// Makes a predefined handle invalid again.
    void retire() {
        pool->erase(std::exchange(this->index_, null_index));
        this->release();
    }

private:
    [[gnu::noinline]] static T* first_use(Index index) {
        T* object = index != null_index && index < Pool<T>::reserved ? T::make_predefined(index) : nullptr;
        if (object)
            object->predefine(index);
        return object;
    }

    static inline constinit Immortal<Pool<T>> pool;
};

} // namespace tutti::mpi
