#include "c/arguments.hpp"

// The peers' extensions that ask whether a buffer may lie in a GPU's memory. That needs no setting and no GPU yet.
namespace tutti::c {

int Query_cuda_support() {
    return 1;
}

int Query_ze_support() {
    return 0;
}

int GPU_query_support(int gpu_type, int* is_supported) {
    return guarded([&] {
        if (gpu_type != MPIX_GPU_SUPPORT_CUDA && gpu_type != MPIX_GPU_SUPPORT_ZE && gpu_type != MPIX_GPU_SUPPORT_HIP)
            fail(ErrorClass::arg, "gpu_type is {}, which is no MPIX_GPU_SUPPORT_ constant", gpu_type);
        required(is_supported, "is_supported") = gpu_type != MPIX_GPU_SUPPORT_ZE;
    });
}

} // namespace tutti::c
