// A program that is not linked with the driver, and loads it after MPI_Init, as Python does.
#include "harness.h"
#include "mock/control.h"

#include <cuda.h>
#include <dlfcn.h>

static int sum_of(int* buffer, const int* value) {
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return *value;
}

TEST(the_driver_is_found_when_the_program_loads_it_and_not_loaded_before) {
    int value = 1;
    CHECK_EQ(sum_of(&value, &value), 2);
    for (int round = 0; round < 2; round++) {
        void* plugin = dlopen("libresolv.so.2", RTLD_NOW);
        CHECK(plugin != NULL);
        sum_of(&value, &value);
        dlclose(plugin);
        sum_of(&value, &value);
    }
    CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == NULL);
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    CUcontext context;
    ((__typeof__(cuInit)*)dlsym(driver, "cuInit"))(0);
    ((__typeof__(cuDevicePrimaryCtxRetain)*)dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context, 1);
    CHECK_EQ(sum_of((int*)((CUdeviceptr)&value + MOCK_GPU_ALIAS), &value), 64);
}
