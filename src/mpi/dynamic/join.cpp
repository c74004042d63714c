#include "mpi/dynamic/join.hpp"

#include "base/wire.hpp"
#include "mpi/comm/introduction.hpp"
#include "mpi/dynamic/meeting.hpp"
#include "runtime/dynamic/listener.hpp"
#include "runtime/job.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace tutti::mpi {
namespace {

/// The text that follows a preamble is never empty, nor near this long.
constexpr std::uint32_t longest_text = 64 * kib;

/// The socket's own mode is left alone, and no byte is read that is the program's.
void transfer(int socket, short direction, std::span<char> rest) {
    engine::wait_on_descriptor([&](os::Deadline until) {
        const ssize_t moved = direction == POLLIN
                                  ? ::recv(socket, rest.data(), rest.size(), MSG_DONTWAIT)
                                  : ::send(socket, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved == 0)
            fail(ErrorClass::other, "the other end closed the socket instead of calling MPI_Comm_join");
        if (moved < 0 && errno != EAGAIN && errno != EINTR)
            fail_with_errno(ErrorClass::arg, fmt::format("fd, {}, is not a connected socket", socket));
        if (moved < 0)
            os::wait_for(socket, direction, until);
        else
            rest = rest.subspan(moved);
        return rest.empty();
    });
}

} // namespace

std::string swap_over(int socket, const std::string& text) {
    std::string preamble = wire::encode(Preamble{.length = static_cast<std::uint32_t>(text.size())});
    std::string out = preamble + text;
    transfer(socket, POLLOUT, out);
    transfer(socket, POLLIN, preamble);
    const auto theirs = wire::decode<Preamble>(preamble);
    if (theirs.mark != Preamble{}.mark || theirs.length == 0 || theirs.length > longest_text)
        fail(ErrorClass::other, "the socket holds bytes that are not from MPI_Comm_join of this version of Tutti");
    std::string answer(theirs.length, '\0');
    transfer(socket, POLLIN, answer);
    return answer;
}

Ref<Communicator> join(Communicator& self, int socket) {
    runtime::Job& job = runtime::Job::current();
    runtime::open_own_listener(runtime::Job::current());
    const auto swap = [socket](const std::string& ours) { return swap_over(socket, ours); };
    Ref<Communicator> inter = join_introduced(self, swap_introductions(*self.local(), swap));
    const JobId other = (*inter->remote())[0].job;
    return other == job.self().job || !job.has_ended(other) ? inter : nullptr;
}

} // namespace tutti::mpi
