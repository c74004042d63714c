if(NOT standard IN_LIST TUTTI_ABIS)
    return()
endif()
include(../mpi/harness.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mix ${sources})
target_link_libraries(mix PRIVATE harness_standard -l:libtutti_shmem.so.1)
set_target_properties(mix PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
add_dependencies(mix libraries mpiexec)

tutti_python_tests(mix PROPERTIES TIMEOUT 180)
add_test(NAME mix/long COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds_test.py)
set_tests_properties(mix/long PROPERTIES
    LABELS long TIMEOUT 1800 ENVIRONMENT "STAGE=${TUTTI_STAGE};MIX_FIRST=100;MIX_RUNS=200")
