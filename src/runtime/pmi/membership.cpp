#include "runtime/pmi/membership.hpp"

#include "base/error.hpp"
#include "os/net/local_socket.hpp"
#include "os/process.hpp"
#include "runtime/identity.hpp"
#include "runtime/pmi/daemon.hpp"
#include "runtime/pmi/detect.hpp"
#include "runtime/protocol.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace tutti::runtime::foreign {
namespace {

struct Membership {
    ProcessName self;
    pid_t pid = ::getpid();
    std::unique_ptr<registry::Proxy> lifeline;
    /// Open in a node's first rank alone.
    os::Descriptor daemon;
    bool has_finished = false;
};

constinit Membership* membership = nullptr;
/// Never freed, since PMIx's thread may still call it.
constinit Client* client = nullptr;
constinit std::atomic<bool> has_let_go = false;

/// Whoever gets true makes the last call of the client.
bool let_go() {
    return client && !has_let_go.exchange(true);
}

bool has_unread_output(int stream) {
    struct stat status {};
    int bytes = 0;
    return ::fstat(stream, &status) == 0 && S_ISFIFO(status.st_mode) && ::ioctl(stream, FIONREAD, &bytes) == 0 &&
           bytes > 0;
}

/// Hydra drops whatever it has not read by the time of an abort.
void abort_after_output(int status) {
    const os::Deadline deadline = os::Clock::now() + std::chrono::milliseconds(300);
    while ((has_unread_output(STDOUT_FILENO) || has_unread_output(STDERR_FILENO)) && os::Clock::now() < deadline)
        ::poll(nullptr, 0, 1);
    client->abort(status);
}

/// Programs that this one starts are then jobs of one, as under mpiexec.
void withdraw_invitation(ProcessName self) {
    for (const char* name : contact_variables)
        ::unsetenv(name);
    ::setenv(rank_variable, fmt::format("{:08x}:{}:-1", self.job, self.rank).c_str(), 1);
}

std::pair<ProcessName, NodeShare> join() {
    os::plug_standard_streams(); // Hydra closes the input of every rank but the first.
    Exchange exchange(*client);
    std::vector<std::string> hosts;
    const Census census = take_census(exchange, client->identity(), hosts);
    const ProcessName self{census.job, client->identity().rank};
    os::Descriptor daemon = start_daemons(exchange, census, self.rank, std::move(hosts));
    auto lifeline = connect_to_job(self.job, self);
    if (!lifeline)
        fail(ErrorClass::other, "rank {} cannot reach the daemon that its node's first rank has started", self.rank);
    NodeShare share = receive_share(*lifeline, false);
    lifeline->tell(registry::Verb::lifeline);
    os::die_with_peer(lifeline->socket());
    withdraw_invitation(self);
    membership = new Membership{.self = self, .lifeline = std::move(lifeline), .daemon = std::move(daemon)};
    return {self, std::move(share)};
}

/// A launcher kills what is left on a node once its ranks have exited, but the daemon may still have spawned ranks or
/// other nodes to serve. So the rank that started it stays, after the program's own exit handlers, until it has ended.
[[gnu::destructor]] void outlast_daemon() {
    if (!membership || membership->pid != ::getpid() || !membership->daemon || !membership->has_finished)
        return;
    std::fflush(stdout);
    ::shutdown(membership->lifeline->socket().get(), SHUT_RDWR);
    while (!os::wait_for(membership->daemon.get(), POLLIN, os::never)) {
    }
}

} // namespace

std::optional<std::pair<ProcessName, NodeShare>> join_job() {
    client = connect_to_launcher().release();
    return client ? std::optional(join()) : std::nullopt;
}

void give_up_joining() try {
    if (let_go())
        abort_after_output(1);
} catch (const Error&) { // The launcher has gone.
}

bool is_member() {
    return membership != nullptr;
}

void outlive_daemon() {
    if (membership)
        ::fcntl(membership->lifeline->socket().get(), F_SETFL, 0);
}

void announce_finished() {
    if (!membership)
        return;
    membership->has_finished = true;
    if (let_go())
        client->finish();
}

void try_abort(int status, const std::string& message) try {
    if (!membership || membership->pid != ::getpid() || !let_go())
        return;
    // The launcher kills the daemons too, so they cannot be left to print the message.
    const auto daemon = connect_to_job(membership->self.job, membership->self);
    if (!daemon || wire::decode<bool>(daemon->ask(registry::Verb::abort, wire::encode(Abort{status})).wait())) {
        std::fputs(message.c_str(), stderr);
        std::fflush(stderr);
        abort_after_output(status);
    } else {
        ::sleep(1); // An exit now could have the first rank killed before it has printed its message.
    }
    ::_exit(status);
} catch (const Error&) { // The caller asks the daemon instead.
}

} // namespace tutti::runtime::foreign
