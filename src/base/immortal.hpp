#pragma once

#include <utility>

namespace tutti {

/// A global that is never destroyed: programs call MPI from atexit handlers and from their own globals' destructors.
template <typename T>
class Immortal {
public:
    template <typename... Args>
    constexpr explicit Immortal(Args&&... arguments) : value_(std::forward<Args>(arguments)...) {}
    constexpr ~Immortal() {} // NOLINT(modernize-use-equals-default): a defaulted one would be deleted
    Immortal(const Immortal&) = delete;
    Immortal& operator=(const Immortal&) = delete;

    T& operator*() { return value_; }
    T* operator->() { return &value_; }

private:
    union {
        T value_;
    };
};

} // namespace tutti
