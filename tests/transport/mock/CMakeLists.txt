include(../../mpi/harness.cmake)

add_library(mock_transport OBJECT adapter.cpp transport.cpp)
target_link_libraries(mock_transport PUBLIC tutti_base)
# An adapter's accesses to memory are no thread's.
target_compile_options(mock_transport PRIVATE -fno-sanitize=thread)

if(NOT standard IN_LIST TUTTI_ABIS)
    return()
endif()

# Runs a test of MPI or OpenSHMEM on the mock, once for each argument: a value of MOCK_TRANSPORT, whose first word must
# then have been used.
function(tutti_mock_test source size)
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" name ${stem})
    add_executable(${name}_on_mock ${PROJECT_SOURCE_DIR}/tests/${source})
    target_link_libraries(${name}_on_mock PRIVATE harness_standard mock_transport -l:libtutti_shmem.so.1)
    add_dependencies(${name}_on_mock libraries mpiexec)
    foreach(features ${ARGN})
        string(REGEX MATCH "^[a-z]+" used ${features})
        add_test(NAME transport/mock/${name}/${features}
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${features} ${used} ${TUTTI_STAGE}/bin/mpiexec -n ${size}
                         $<TARGET_FILE:${name}_on_mock>)
        set_tests_properties(transport/mock/${name}/${features} PROPERTIES TIMEOUT 60)
    endforeach()
endfunction()

tutti_mock_test(mpi/p2p/point_to_point_test.c 3 get,put,refusals,failures put,refusals,failures)
tutti_mock_test(mpi/p2p/overlap_test.c 2 get put)
tutti_mock_test(mpi/window/one_sided_test.c 3 put,get get,put,atomic,refusals)
tutti_mock_test(mpi/window/locking_test.c 3 atomic,put,get atomic,put,get,refusals)
tutti_mock_test(mpi/window/contention_test.c 3 atomic,put,get)
tutti_mock_test(shmem/communication_test.c 3 atomic,put,get atomic,put,get,refusals)
