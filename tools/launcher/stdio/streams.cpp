#include "launcher/stdio/streams.hpp"

#include "os/net/local_socket.hpp"
#include "os/thread.hpp"
#include "runtime/dynamic/tunnel.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace tutti::launcher {
namespace {

using runtime::TunnelState;

constexpr Count window = 512 * kib;

constexpr std::uint64_t other_end(std::uint64_t id) {
    return id ^ 1;
}

/// Returns at the end of the input, or when nobody wants more.
void copy_input(const os::Descriptor& to) {
    constexpr int background_pause_ms = 250;
    for (std::string buffer(64 * kib, '\0');;) {
        const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
        if (count > 0 && os::write_all(to, {buffer.data(), static_cast<std::size_t>(count)}))
            continue;
        // With SIGTTIN blocked, a terminal refuses a reader in the background, and does not stop it.
        if (count < 0 && errno == EIO && ::tcgetpgrp(STDIN_FILENO) > 0)
            ::poll(nullptr, 0, background_pause_ms);
        else if (count < 0 && (errno == EAGAIN || errno == EINTR))
            os::wait_for(STDIN_FILENO, POLLIN, os::never);
        else
            return;
    }
}

/// Standard input is shared, so it cannot be made non-blocking, and a pager may take what poll has found in it.
os::Descriptor input_without_blocking() {
    os::Pipe pipe = os::make_pipe();
    const auto writer = std::make_shared<os::Descriptor>(std::move(pipe.writer));
    ::pthread_detach(os::start_thread(os::Duty::streams, [writer] { copy_input(*writer); }));
    return std::move(pipe.reader);
}

} // namespace

void Streams::fetch_input(os::Descriptor sink) {
    open({Purpose::input, root_daemon, std::move(sink)});
}

void Streams::dig_tunnel(os::Descriptor socket, DaemonId daemon, const std::string& socket_name) {
    open({Purpose::tunnel, daemon, std::move(socket), true}, socket_name);
}

void Streams::open(End end, const std::string& socket_name) {
    const std::uint64_t id = runtime::tree_wide_id(branch_.self(), 2 * ++last_serial_);
    ::fcntl(end.descriptor.get(), F_SETFL, O_NONBLOCK);
    branch_.send(end.peer, Topic::stream_open, 0, other_end(id), end.purpose, socket_name);
    ends_.emplace(id, std::move(end));
}

void Streams::accept(std::uint64_t id, Purpose purpose, const std::string& socket_name) {
    End& end = ends_[id] = {purpose, runtime::daemon_of(id)};
    end.reads = true;
    if (purpose == Purpose::input) {
        end.descriptor = input_without_blocking();
        return;
    }
    end.descriptor = os::connect_locally(socket_name);
    const TunnelState state = end.descriptor ? TunnelState::open : TunnelState::nobody_listens;
    branch_.send(end.peer, Topic::stream_data, 0, other_end(id), wire::encode(state));
    end.in_flight = sizeof state;
    if (end.descriptor)
        ::fcntl(end.descriptor.get(), F_SETFL, O_NONBLOCK);
    else
        close(id, end);
}

void Streams::handle(const ControlMessage& message) {
    wire::Reader reader(message.body);
    std::uint64_t id = 0;
    std::string text;
    reader.get(id);
    if (message.topic == Topic::stream_open) {
        Purpose purpose{};
        reader.get_all(purpose, text);
        return accept(id, purpose, text);
    }
    const auto found = ends_.find(message.topic == Topic::stream_unreachable ? other_end(id) : id);
    if (found == ends_.end())
        return;
    End& end = found->second;
    if (message.topic == Topic::stream_data) {
        reader.get(text);
        end.pending += text;
        write(id, end);
    } else if (message.topic == Topic::stream_credit) {
        Count written = 0;
        reader.get(written);
        end.in_flight -= written;
    } else {
        end.has_peer_closed = true;
    }
}

void Streams::drop_under(DaemonId lost) {
    for (auto& [id, end] : ends_)
        end.has_peer_closed |= branch_.shape().is_under(end.peer, lost);
}

void Streams::settle() {
    std::erase_if(ends_, [](const auto& entry) {
        return entry.second.is_over || (entry.second.has_peer_closed && entry.second.pending.empty());
    });
}

void Streams::watch(EventLoop& loop) {
    for (auto& entry : ends_) {
        End& end = entry.second;
        if (end.reads && !end.has_peer_closed && end.in_flight < window)
            loop.watch(end.descriptor.get(), POLLIN, [this, &entry] { read(entry.first, entry.second); });
        if (!end.pending.empty())
            loop.watch(end.descriptor.get(), POLLOUT, [this, &entry] { write(entry.first, entry.second); });
    }
}

void Streams::read(std::uint64_t id, End& end) {
    buffer_.resize(64 * kib);
    const ssize_t count = ::read(end.descriptor.get(), buffer_.data(), buffer_.size());
    if (count > 0) {
        end.in_flight += count;
        branch_.send(end.peer, Topic::stream_data, 0, other_end(id),
                     std::string_view(buffer_.data(), static_cast<std::size_t>(count)));
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        close(id, end);
    }
}

void Streams::write(std::uint64_t id, End& end) {
    const ssize_t count = ::write(end.descriptor.get(), end.pending.data(), end.pending.size());
    if (count > 0) {
        end.pending.erase(0, static_cast<std::size_t>(count));
        branch_.send(end.peer, Topic::stream_credit, 0, other_end(id), Count{count});
    } else if (count < 0 && errno != EAGAIN && errno != EINTR) {
        // A tunnel's far end may have said something before it left, and reading finds that it has.
        end.pending.clear();
        if (!end.reads)
            close(id, end);
    }
}

void Streams::close(std::uint64_t id, End& end) {
    if (!std::exchange(end.is_over, true))
        branch_.send(end.peer, Topic::stream_close, 0, other_end(id));
}

} // namespace tutti::launcher
