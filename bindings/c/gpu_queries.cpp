#include "c/arguments.hpp"

// The peers' extensions that ask whether a buffer may lie in a GPU's memory. None may.
namespace tutti::c {

int Query_cuda_support() {
    return 0;
}

int GPU_query_support(int gpu_type, int* is_supported) {
    return guarded([&] {
        constexpr int last_type = 2; // MPICH numbers CUDA, Level Zero and HIP from 0.
        if (gpu_type < 0 || gpu_type > last_type)
            fail(ErrorClass::arg, "gpu_type is {}, which is no MPIX_GPU_SUPPORT_ constant", gpu_type);
        required(is_supported, "is_supported") = 0;
    });
}

} // namespace tutti::c
