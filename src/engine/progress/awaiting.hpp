#pragma once

#include <string>
#include <utility>

namespace tutti::engine {

/// What a wait is for, in the program's terms.
struct WaitDetail {
    /// For example "source=1, tag=7, MPI_COMM_WORLD".
    std::string arguments;
    /// A message that comes close to what is wanted.
    std::string hint;
};

/// Something that can be waited for. It is asked for its description only when someone wants a report.
class Subject {
public:
    virtual WaitDetail wait_detail() const = 0;

    /// What this thread's waits are for at present, or null.
    static const Subject* awaited() { return innermost; }

protected:
    ~Subject() = default;

    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local const Subject* innermost = nullptr;
};

/// While it lives, `tell()` gives the description of this thread's waits.
template <typename Tell>
class Awaiting final : private Subject {
public:
    explicit Awaiting(Tell tell) : tell_(tell), outer_(std::exchange(innermost, static_cast<Subject*>(this))) {}
    Awaiting(const Awaiting&) = delete;
    Awaiting& operator=(const Awaiting&) = delete;
    ~Awaiting() { innermost = outer_; }

private:
    [[gnu::cold]] WaitDetail wait_detail() const override { return tell_(); }

    Tell tell_;
    const Subject* outer_;
};

} // namespace tutti::engine
