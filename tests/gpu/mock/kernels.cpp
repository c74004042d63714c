// Runs Tutti's own device code on the CPU, one thread of the grid after another.
#include "mock/machine.hpp"

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

struct Dimensions {
    unsigned x = 0;
    unsigned y = 0;
};

// NOLINTNEXTLINE(readability-identifier-naming): they are CUDA's
Dimensions gridDim, blockDim, blockIdx, threadIdx;

template <typename Pointer>
Pointer seen_by_kernel(CUdeviceptr address) {
    const mock::Machine& machine = mock::machine();
    if (machine.find(address).kind == mock::Kind::none || address % alignof(std::remove_pointer_t<Pointer>) != 0) {
        std::fputs("mock GPU: a kernel has touched pageable or misaligned memory\n", stderr);
        std::abort();
    }
    return reinterpret_cast<Pointer>(machine.backing_of(address, 0));
}

} // namespace

// NOLINTBEGIN
#define __device__
#define __global__
#define reinterpret_cast seen_by_kernel
#include "datatype/gpu/device_code.cu"
#undef reinterpret_cast
// NOLINTEND

namespace mock {
namespace {

template <typename Arguments>
std::function<void()> over_grid(void (*kernel)(Arguments), Dimensions grid, unsigned threads, void* argument) {
    return [=, given = *static_cast<Arguments*>(argument)] {
        gridDim = grid;
        blockDim = {threads, 1};
        for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y)
            for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x)
                for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x)
                    kernel(given);
    };
}

} // namespace

CUfunction find_kernel(const char* name) {
    if (std::string_view(name) == "tutti_copy")
        return reinterpret_cast<CUfunction>(tutti::datatype::tutti_copy);
    return std::string_view(name) == "tutti_combine" ? reinterpret_cast<CUfunction>(tutti::datatype::tutti_combine)
                                                     : nullptr;
}

std::function<void()> prepare_kernel(CUfunction kernel, unsigned columns, unsigned rows, unsigned threads,
                                     void* argument) {
    if (kernel == find_kernel("tutti_copy"))
        return over_grid(tutti::datatype::tutti_copy, {columns, rows}, threads, argument);
    return over_grid(tutti::datatype::tutti_combine, {columns, rows}, threads, argument);
}

} // namespace mock
