#pragma once

namespace tutti {

template <typename T>
struct ListLink {
    T* previous = nullptr;
    T* next = nullptr;
};

/// A doubly linked list that allocates nothing: each element holds its own links, in the member `link`.
template <typename T, ListLink<T> T::*link>
class IntrusiveList {
public:
    bool empty() const { return !first_; }
    T* front() const { return first_; }
    static T* next(const T& element) { return (element.*link).next; }

    void push_back(T& element) {
        element.*link = {last_, nullptr};
        (last_ ? (last_->*link).next : first_) = &element;
        last_ = &element;
    }

    void erase(T& element) {
        const auto [previous, next] = element.*link;
        (previous ? (previous->*link).next : first_) = next;
        (next ? (next->*link).previous : last_) = previous;
    }

private:
    T* first_ = nullptr;
    T* last_ = nullptr;
};

} // namespace tutti
