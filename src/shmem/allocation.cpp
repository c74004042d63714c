#include "coll/blocking.hpp"
#include "shmem/runtime.hpp"
#include "shmem/statics.hpp"

#include <algorithm>
#include <bit>

namespace tutti::shmem {
namespace {

struct Request {
    Count bytes;
    Count alignment;
};

/// A barrier too. PEs must ask for the same; where they do not, the largest request keeps their heaps alike.
Request agree_on(Runtime& runtime, std::size_t bytes, std::size_t alignment) {
    const auto counted = [](std::size_t value) { return static_cast<Count>(std::min<std::size_t>(value, INT64_MAX)); };
    Request request{counted(bytes), counted(alignment)};
    const datatype::Datatype& type = type_of(Element::int64);
    runtime.space.flush();
    coll::allreduce(runtime.world(), nullptr, {datatype::displace(&request, 0), 2, &type}, {Operation::max, type});
    return request;
}

} // namespace

void* allocate(Caller caller, std::size_t bytes, std::size_t alignment, bool is_zeroed) {
    return guarded(caller, [&](Runtime& runtime) -> void* {
        if (bytes == 0 || !std::has_single_bit(alignment))
            return nullptr;
        const Request request = agree_on(runtime, bytes, alignment);
        std::byte* address = runtime.heap.allocate(request.bytes, request.alignment);
        if (address && is_zeroed)
            std::memset(address, 0, request.bytes);
        runtime.barrier();
        return address;
    });
}

void* reallocate(Caller caller, void* address, std::size_t bytes) {
    if (!address)
        return allocate(caller, bytes, 1, false);
    if (bytes == 0) {
        deallocate(caller, address);
        return nullptr;
    }
    return guarded(caller, [&](Runtime& runtime) -> void* {
        const Count old_bytes = runtime.heap.size_of(address);
        const Count new_bytes = agree_on(runtime, bytes, 1).bytes;
        if (new_bytes <= old_bytes && new_bytes > old_bytes / 2)
            return address;
        std::byte* moved = runtime.heap.allocate(new_bytes, 1);
        if (!moved)
            return new_bytes <= old_bytes ? address : nullptr;
        std::memcpy(moved, address, std::min(old_bytes, new_bytes));
        runtime.heap.free(address);
        runtime.barrier();
        return moved;
    });
}

void deallocate(Caller caller, void* address) {
    if (!address)
        return;
    guarded(caller, [&](Runtime& runtime) {
        runtime.barrier();
        runtime.heap.free(address);
    });
}

bool is_symmetric(const void* address) {
    return addresses.find(address, 0) || is_constant(address, 0);
}

} // namespace tutti::shmem
