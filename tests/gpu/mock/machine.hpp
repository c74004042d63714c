// The two devices behind the mock drivers, and their memory.
#pragma once

#include "mock/control.h"

#include <cuda.h>
#include <sys/types.h>

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <vector>

struct CUctx_st {
    /// 0 while it is not active.
    unsigned long long id = 0;
    int references = 0;
};

struct CUstream_st {
    unsigned long long context_id = 0;
    std::deque<std::function<void()>> queued;
    std::size_t done = 0;

    void run_until(std::size_t count) {
        for (; done < count; ++done, queued.pop_front())
            queued.front()();
    }
};

struct CUevent_st {
    unsigned long long context_id = 0;
    CUstream stream = nullptr;
    std::size_t position = 0;
};

namespace mock {

enum class Kind { none, pinned, managed, pooled, device, imported, alias };

/// What an IPC handle holds.
struct Origin {
    pid_t process = 0;
    int file = -1;
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
    std::uint64_t id = 0;
};

struct Block {
    bool is_on_device() const { return kind >= Kind::pooled; }

    Kind kind = Kind::none;
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
    /// The same as the address, unless it is on a device.
    char* backing = nullptr;
    int device = 0;
    std::uint64_t id = 0;
    Origin origin;
};

struct Machine {
    /// Of Kind::none for pageable memory.
    Block find(CUdeviceptr address) const;
    /// Null if the bytes run past the end of a block.
    char* backing_of(CUdeviceptr address, std::size_t bytes) const;
    /// `origin` is for imported memory. Gives 0 if that cannot be opened.
    CUdeviceptr allocate(Kind kind, std::size_t bytes, int device, const Origin& origin = {});
    void free(CUdeviceptr address);

    std::recursive_mutex mutex;
    MockGpu control{};
    bool is_started = false;
    unsigned long long last_id = 0;
    std::array<CUctx_st, 2> primary;
    std::map<CUdeviceptr, Block> blocks;
    std::map<std::size_t, std::vector<CUdeviceptr>> freed_by_size;
    std::list<CUstream_st> streams;
    std::list<CUevent_st> events;
};

Machine& machine();

/// Null if device_code.cu has no such kernel.
CUfunction find_kernel(const char* name);
/// Copies the argument, and gives the work.
std::function<void()> prepare_kernel(CUfunction kernel, unsigned columns, unsigned rows, unsigned threads,
                                     void* argument);

} // namespace mock
