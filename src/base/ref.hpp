#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace tutti {

/// Base of objects that Ref owns. The count is atomic, since calls on different channels share datatypes and groups.
class RefCounted {
public:
    RefCounted() = default;
    RefCounted(const RefCounted&) = delete;
    RefCounted& operator=(const RefCounted&) = delete;
    virtual ~RefCounted() = default;

    void retain() const noexcept {
        if (!is_permanent())
            count().fetch_add(1, std::memory_order_relaxed);
    }
    void release() const noexcept {
        if (!is_permanent() && count().fetch_sub(1, std::memory_order_acq_rel) == 1)
            destroy();
    }

protected:
    /// Marks an object in static storage, which is never counted.
    struct Permanent {};
    constexpr explicit RefCounted(Permanent) : references_(permanent) {}

    // A class whose objects one lock guards hides the two above with these, which cost less.
    void retain_unshared() const noexcept { ++references_; }
    void release_unshared() const noexcept {
        if (--references_ == 0)
            destroy();
    }

private:
    static constexpr std::uint32_t permanent = UINT32_MAX;

    std::atomic_ref<std::uint32_t> count() const { return std::atomic_ref(references_); }
    bool is_permanent() const { return count().load(std::memory_order_relaxed) == permanent; }
    [[gnu::noinline]] void destroy() const noexcept { delete this; }

    mutable std::uint32_t references_ = 0;
};

/// Shared ownership of a RefCounted object. The count lives in the object, so any pointer to it can become a Ref.
template <typename T>
class Ref {
public:
    constexpr Ref() = default;
    constexpr Ref(std::nullptr_t) {}
    Ref(T* object) noexcept : object_(object) {
        if (object_)
            object_->retain();
    }
    Ref(const Ref& other) noexcept : Ref(other.object_) {}
    Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    template <typename U>
    requires std::convertible_to<U*, T*> Ref(const Ref<U>& other)
    noexcept : Ref(other.get()) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_)
            object_->release();
    }

    T* get() const noexcept { return object_; }
    T& operator*() const noexcept { return *object_; }
    T* operator->() const noexcept { return object_; }
    explicit operator bool() const noexcept { return object_ != nullptr; }

private:
    T* object_ = nullptr;
};

template <typename T, typename... Args>
Ref<T> make_ref(Args&&... arguments) {
    return Ref<T>(new T(std::forward<Args>(arguments)...));
}

} // namespace tutti
