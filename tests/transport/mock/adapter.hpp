#pragma once

#include "base/process_name.hpp"
#include "transport/endpoint.hpp"

#include <map>
#include <mutex>

// Plays a network adapter: a thread in each process carries out others' operations on its registered memory.
namespace mock {

using namespace tutti;
using namespace tutti::transport;

/// Ends the process: the engine has broken a rule of the interface.
[[noreturn]] void refuse(const char* rule);

enum class Verb : std::uint8_t { put, get, atomic };

struct Request {
    Verb verb = Verb::put;
    RemoteAddress remote;
    Count bytes = 0;
    Atomic atomic;
};

class Adapter {
public:
    explicit Adapter(ProcessName self);

    Registration register_memory(std::span<std::byte> memory, Access access);
    /// The memory that an address names. Refuses any that is not registered for that use.
    std::byte* look_up(RemoteAddress address, Count bytes, Access access);

    /// Has the peer's adapter carry out a request, with `data` as its source or destination. False if the peer is gone.
    bool ask(ProcessName peer, const Request& request, void* data);

private:
    struct Entry {
        std::span<std::byte> memory;
        Access access;
    };
    class Handle;

    void serve(int caller);

    std::mutex mutex_;
    std::map<std::uint64_t, Entry> entries_;
    std::uint64_t last_key_ = 0;
    std::map<ProcessName, int> sockets_;
};

} // namespace mock
