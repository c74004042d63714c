# Debian's cross compilers, with its arm64 packages unpacked in TUTTI_TOOLCHAIN: see scripts/install-toolchain.
include(${CMAKE_CURRENT_LIST_DIR}/prefix.cmake)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(TUTTI_GFORTRAN aarch64-linux-gnu-gfortran CACHE STRING "")
set(CMAKE_SYSROOT ${TUTTI_TOOLCHAIN})
# The kernel starts the emulator: see tests/ports/on-aarch64.
set(CMAKE_CROSSCOMPILING_EMULATOR env)
