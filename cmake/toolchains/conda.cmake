# conda-forge's GCC, C library and packages, in the prefix TUTTI_TOOLCHAIN: see scripts/install-toolchain.
include(${CMAKE_CURRENT_LIST_DIR}/prefix.cmake)
set(triple ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${TUTTI_TOOLCHAIN}/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${TUTTI_TOOLCHAIN}/bin/${triple}-g++)
set(TUTTI_GFORTRAN ${TUTTI_TOOLCHAIN}/bin/${triple}-gfortran CACHE FILEPATH "")
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${TUTTI_TOOLCHAIN}/include)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${TUTTI_TOOLCHAIN}/lib)
list(APPEND CMAKE_FIND_ROOT_PATH ${TUTTI_TOOLCHAIN}/${triple}/sysroot)
