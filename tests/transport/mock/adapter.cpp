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

template <typename Word>
Word updated(Word old, const Atomic& atomic) {
    using enum datatype::Operation;
    const auto operand = static_cast<Word>(atomic.operand);
    switch (atomic.operation) {
    case no_op:
        return old;
    case replace:
        return !atomic.expected || *atomic.expected == old ? operand : old;
    case sum:
        return old + operand;
    case band:
        return old & operand;
    case bor:
        return old | operand;
    case bxor:
        return old ^ operand;
    default:
        refuse("an atomic has an operation that OpenSHMEM lacks");
    }
}

template <typename Word>
void update(std::byte* memory, const Atomic& atomic, void* result) {
    if (reinterpret_cast<std::uintptr_t>(memory) % sizeof(Word) != 0)
        refuse("an atomic's word is not aligned");
    const std::atomic_ref word(*reinterpret_cast<Word*>(memory));
    Word old = word.load();
    while (!word.compare_exchange_weak(old, updated(old, atomic))) {
    }
    std::memcpy(result, &old, sizeof old);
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
    return {{bias, last_key_}, std::make_unique<Handle>(*this, last_key_)};
}

std::byte* Adapter::look_up(RemoteAddress address, Count bytes, Access access) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(address.key);
    if (found == entries_.end())
        refuse("an operation names memory that is not registered");
    const auto [memory, allowed] = found->second;
    const std::uint64_t offset = address.address - bias;
    if (offset > memory.size() || std::cmp_greater(bytes, memory.size() - offset) || access > allowed)
        refuse("an operation goes beyond its registration");
    return memory.data() + offset;
}

void Adapter::serve(int caller) {
    for (Request request; move_all(SYS_recvfrom, caller, &request, sizeof request);) {
        std::byte* memory =
            look_up(request.remote, request.bytes, request.verb == Verb::get ? Access::read : Access::read_and_write);
        std::uint64_t answer = 0;
        if (request.verb == Verb::atomic)
            (request.bytes == 4 ? update<std::uint32_t> : update<std::uint64_t>)(memory, request.atomic, &answer);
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
