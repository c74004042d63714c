#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace tutti {

/// Base of objects that Ref owns. The count is plain, not atomic: the engine's one lock guards it.
class RefCounted {
public:
    RefCounted() = default;
    RefCounted(const RefCounted&) = delete;
    RefCounted& operator=(const RefCounted&) = delete;
    virtual ~RefCounted() = default;

    void retain() const noexcept { ++references_; }
    void release() const noexcept {
        if (--references_ == 0)
            destroy();
    }

protected:
    /// Marks an object in static storage, whose count never falls to zero.
    struct Permanent {};
    constexpr explicit RefCounted(Permanent) : references_(1U << 30) {}

private:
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
