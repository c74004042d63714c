include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

foreach(program node_phase talker)
    add_executable(${program} ${program}.c)
    tutti_use_staged_mpi(${program} PRIVATE)
endforeach()
add_executable(simulation simulation.cpp)
target_link_libraries(simulation PRIVATE tutti_coll)
target_compile_options(simulation PRIVATE -O0)
set_target_properties(node_phase talker simulation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)

tutti_python_tests(cluster PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
set_property(TEST cluster/collectives cluster/fabric cluster/network APPEND PROPERTY ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})

add_test(NAME cluster/psm3 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-psm3 ${PROJECT_BINARY_DIR})
set_tests_properties(cluster/psm3 PROPERTIES LABELS long TIMEOUT 900)
foreach(setup tcp-1 tcp-2 rxm-1 rxm-2 psm3-1 psm3-2)
    add_test(NAME cluster/providers/${setup}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-providers ${PROJECT_BINARY_DIR} ${setup})
    set_tests_properties(cluster/providers/${setup} PROPERTIES LABELS long TIMEOUT 1800 RESOURCE_LOCK peers)
endforeach()
