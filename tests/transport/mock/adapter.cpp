#include "adapter.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace mock {
namespace {

/// Remote addresses count from here, so none can be used as a pointer.
constexpr std::uint64_t bias = 4096;

sockaddr_un address_of(ProcessName name) {
    sockaddr_un address{AF_UNIX, {}};
    std::snprintf(&address.sun_path[1], sizeof address.sun_path - 1, "tutti-mock-%x-%d", name.job, name.rank);
    return address;
}

/// The calls are raw, as a sanitizer would take an adapter's accesses for races.
bool move_all(long call, int socket, void* data, Count bytes) {
    for (Count done = 0, moved = 0; done < bytes; done += moved) {
        moved = syscall(call, socket, static_cast<std::byte*>(data) + done, bytes - done, MSG_NOSIGNAL, nullptr, 0);
        if (moved < 0 && errno == EINTR)
            moved = 0;
        else if (moved <= 0)
            return false;
    }
    return true;
}

/// As in a real adapter, it is atomic only against its own kind. It dawdles, so that a processor would get in between.
std::uint64_t update(std::byte* memory, const Atomic& atomic) {
    if (reinterpret_cast<std::uintptr_t>(memory) % sizeof(std::uint64_t) != 0)
        refuse("an atomic's word is not aligned");
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    const std::atomic_ref word(*reinterpret_cast<std::uint64_t*>(memory));
    const std::uint64_t old = word;
    if (static unsigned calls = 0; ++calls % 16 == 0)
        usleep(1);
    if (atomic.kind == Atomic::Kind::add)
        word = old + atomic.operand;
    else if (atomic.kind == Atomic::Kind::compare_and_swap)
        word = old == atomic.expected ? atomic.operand : old;
    return old;
}

} // namespace

void refuse(const char* rule) {
    std::fprintf(stderr, "mock transport: %s\n", rule);
    std::abort();
}

class Adapter::Handle final : public Registration::Handle {
public:
    Handle(Adapter& adapter, std::uint64_t key) : adapter_(adapter), key_(key) {}
    ~Handle() override {
        const std::lock_guard lock(adapter_.mutex_);
        adapter_.entries_.erase(key_);
    }

private:
    Adapter& adapter_;
    std::uint64_t key_;
};

Adapter::Adapter(ProcessName self) {
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const sockaddr_un address = address_of(self);
    if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || listen(listener, 64) != 0)
        refuse("the adapter cannot listen");
    std::thread([this, listener] {
        for (;;)
            if (const int caller = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC); caller >= 0)
                std::thread([this, caller] { serve(caller); }).detach();
    }).detach();
}

Registration Adapter::register_memory(std::span<std::byte> memory, Access access) {
    const std::lock_guard lock(mutex_);
    entries_[++last_key_] = {memory, access};
    return {{bias + reinterpret_cast<std::uintptr_t>(memory.data()) % bias, {last_key_}},
            std::make_unique<Handle>(*this, last_key_)};
}

std::byte* Adapter::look_up(RemoteAddress address, Count bytes, Access access) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(address.keys.front());
    if (found == entries_.end())
        refuse("an operation names memory that is not registered");
    const auto [memory, allowed] = found->second;
    const std::uint64_t offset = address.address - bias - reinterpret_cast<std::uintptr_t>(memory.data()) % bias;
    if (offset > memory.size() || std::cmp_greater(bytes, memory.size() - offset) || access > allowed ||
        (allowed == Access::atomic && access != allowed))
        refuse("an operation goes beyond its registration");
    return memory.data() + offset;
}

void Adapter::serve(int caller) {
    for (Request request; move_all(SYS_recvfrom, caller, &request, sizeof request);) {
        constexpr std::array needs{Access::read_and_write, Access::read, Access::atomic};
        std::byte* memory = look_up(request.remote, request.bytes, needs.at(static_cast<int>(request.verb)));
        std::uint64_t answer = 0;
        if (request.verb == Verb::atomic)
            answer = update(memory, request.atomic);
        else
            move_all(request.verb == Verb::put ? SYS_recvfrom : SYS_sendto, caller, memory, request.bytes);
        move_all(SYS_sendto, caller, &answer, sizeof answer);
    }
    close(caller);
}

bool Adapter::ask(ProcessName peer, const Request& request, void* data) {
    const auto [entry, is_new] = sockets_.try_emplace(peer);
    int& to = entry->second;
    if (is_new) {
        to = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        const sockaddr_un address = address_of(peer);
        if (connect(to, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
            return false;
    }
    Request sent = request;
    std::uint64_t answer = 0;
    const bool is_done = move_all(SYS_sendto, to, &sent, sizeof sent) &&
                         (request.verb == Verb::atomic ||
                          move_all(request.verb == Verb::put ? SYS_sendto : SYS_recvfrom, to, data, request.bytes)) &&
                         move_all(SYS_recvfrom, to, &answer, sizeof answer);
    if (is_done && request.verb == Verb::atomic && data)
        std::memcpy(data, &answer, request.bytes);
    return is_done;
}

} // namespace mock
