#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace tutti::os {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

/// A file descriptor, closed on destruction.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    /// Owns the result of a system call, or throws "cannot <action>", naming the limit on open files if it is the
    /// cause.
    static Descriptor checked(int number, std::string_view action);

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }
    int release() { return std::exchange(number_, -1); }
    Descriptor duplicate() const;

private:
    int number_ = -1;
};

/// The two ends of a pipe or terminal. Reads never block, and neither end is inherited.
struct Pipe {
    Descriptor reader;
    Descriptor writer;
};

Pipe make_pipe();
/// A terminal that passes output unchanged, or a pipe where the system has none to give.
Pipe make_terminal();

/// A file with no name, which lies in memory and is not inherited.
Descriptor make_memory_file();
/// The path by which this process and its user's others can open the same file.
std::string path_of(const Descriptor& file);

/// The time left as poll() takes it: rounded up, and -1 for `never`.
int poll_timeout(Deadline deadline);
/// Whether one of the poll() `events`, or an error, came before the deadline or a signal.
bool wait_for(int descriptor, short events, Deadline deadline);

/// The contents of a file; empty if it cannot be read.
std::string read_file(const std::string& path);
/// False, with errno set, if not all could be written.
bool write_all(const Descriptor& file, std::string_view text);

} // namespace tutti::os
