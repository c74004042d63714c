include(../../mpi/harness.cmake)

find_library(TUTTI_REAL_LIBFABRIC libfabric.so.1 REQUIRED)
add_library(mock_provider SHARED provider.cpp forwarding.cpp)
target_compile_definitions(mock_provider PRIVATE REAL_LIBFABRIC="${TUTTI_REAL_LIBFABRIC}")
target_compile_options(mock_provider PRIVATE -O0)
set_target_properties(mock_provider PROPERTIES
    OUTPUT_NAME fabric SOVERSION 1 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY mock_provider)

if(NOT standard IN_LIST TUTTI_ABIS)
    return()
endif()

add_executable(rdma rdma.c)
target_link_libraries(rdma PRIVATE harness_standard)

# Runs a program, with the arguments that follow, on the mock.
function(tutti_provider_run provider adapters size program)
    set(name transport/fabric/${provider}/${program})
    add_test(NAME ${name} COMMAND ${TUTTI_STAGE}/bin/mpiexec -n ${size} $<TARGET_FILE:${program}> ${ARGN})
    set(settings MOCK_PROVIDER=${provider} LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/mock_provider
                 TUTTI_TRANSPORTS=ofi FI_PROVIDER=tcp TUTTI_INTERFACES=lo)
    if(adapters GREATER 1)
        list(APPEND settings MOCK_ADAPTERS=${adapters})
    endif()
    set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${settings}")
endfunction()

tutti_provider_run(cxi 1 2 rdma)
tutti_provider_run(cxi 1 3 contention_test)
tutti_provider_run(cxi 2 3 symmetric)
tutti_provider_run(efa 2 2 rdma a_large_send_copies_no_payload large_messages_are_striped_over_the_rails)
tutti_provider_run(efa 1 3 messages)
tutti_provider_run(psm3 2 2 messages)
