#include "os/descriptor.hpp"

#include "base/error.hpp"
#include "os/descriptor_limit.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace tutti::os {

Descriptor::~Descriptor() {
    if (number_ >= 0)
        ::close(number_);
}

Descriptor Descriptor::checked(int number, std::string_view action) {
    if (number >= 0)
        return Descriptor(number);
    if (rlimit limit{}; errno == EMFILE && ::getrlimit(RLIMIT_NOFILE, &limit) == 0)
        fail(ErrorClass::other, "cannot {}: the limit of {} open files is reached; raise it with ulimit -n", action,
             limit.rlim_cur);
    fail_with_errno(ErrorClass::other, fmt::format("cannot {}", action));
}

Descriptor Descriptor::duplicate() const {
    return checked(open_past_soft_limit([this] { return ::fcntl(number_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }),
                   "copy a descriptor");
}

Pipe make_pipe() {
    std::array ends{-1, -1};
    const int result = ::pipe2(ends.data(), O_CLOEXEC);
    Pipe pipe{Descriptor::checked(result < 0 ? result : ends[0], "make a pipe"), Descriptor(ends[1])};
    ::fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK);
    return pipe;
}

Pipe make_terminal() {
    constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    Pipe terminal{Descriptor(::posix_openpt(flags | O_NONBLOCK)), {}};
    if (terminal.reader && ::unlockpt(terminal.reader.get()) == 0)
        terminal.writer = Descriptor(::ioctl(terminal.reader.get(), TIOCGPTPEER, flags));
    termios modes{};
    if (::tcgetattr(terminal.writer.get(), &modes) != 0)
        return make_pipe();
    modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    ::tcsetattr(terminal.writer.get(), TCSANOW, &modes);
    if (winsize size{}; ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ::ioctl(terminal.writer.get(), TIOCSWINSZ, &size);
    return terminal;
}

Descriptor make_memory_file() {
    return Descriptor::checked(::memfd_create("tutti-file", MFD_CLOEXEC), "make a file in memory");
}

std::string path_of(const Descriptor& file) {
    return fmt::format("/proc/{}/fd/{}", ::getpid(), file.get());
}

int poll_timeout(Deadline deadline) {
    if (deadline == never)
        return -1;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

bool wait_for(int descriptor, short events, Deadline deadline) {
    pollfd watched{descriptor, events, 0};
    return ::poll(&watched, 1, poll_timeout(deadline)) > 0;
}

std::string read_file(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string contents;
    std::array<char, 4096> piece{};
    for (ssize_t count = 0; file && (count = ::read(file.get(), piece.data(), piece.size())) > 0;)
        contents.append(piece.data(), static_cast<std::size_t>(count));
    return contents;
}

bool write_all(const Descriptor& file, std::string_view text) {
    for (ssize_t count = 0; !text.empty(); text.remove_prefix(static_cast<std::size_t>(count)))
        if ((count = ::write(file.get(), text.data(), text.size())) < 0)
            return false;
    return true;
}

} // namespace tutti::os
