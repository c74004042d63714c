include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

foreach(program node_phase talker)
    add_executable(${program} ${program}.c)
    tutti_use_staged_mpi(${program} PRIVATE)
endforeach()
add_executable(simulation simulation.cpp)
target_link_libraries(simulation PRIVATE tutti_coll)
target_compile_options(simulation PRIVATE -O0)
set_target_properties(node_phase talker simulation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)

find_library(TUTTI_REAL_LIBFABRIC libfabric.so.1 REQUIRED)
add_library(fast_fabric SHARED fast_fabric.c)
target_compile_definitions(fast_fabric PRIVATE REAL_LIBFABRIC="${TUTTI_REAL_LIBFABRIC}")
set_target_properties(fast_fabric PROPERTIES
    OUTPUT_NAME fabric SOVERSION 1 C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY fast_fabric)

tutti_python_tests(cluster PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
set_property(TEST cluster/collectives cluster/fabric cluster/network APPEND PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})

add_test(NAME cluster/psm3 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-psm3 ${PROJECT_BINARY_DIR})
set_tests_properties(cluster/psm3 PROPERTIES LABELS long TIMEOUT 900)
