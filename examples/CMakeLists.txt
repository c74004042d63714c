include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

add_executable(heat heat.c)
tutti_use_staged_mpi(heat PRIVATE)
target_link_libraries(heat PRIVATE m)

# The tests of faults run it.
add_executable(resilient resilient.c)
tutti_use_staged_mpi(resilient PRIVATE)
set_target_properties(resilient PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)

add_executable(hash_table hash_table.c)
target_link_libraries(hash_table PRIVATE -l:libtutti_shmem.so.1)
tutti_use_staged_mpi(hash_table PRIVATE)

if(BUILD_TESTING)
    add_test(NAME examples/hash_table COMMAND ${TUTTI_STAGE}/bin/oshrun -n 4 $<TARGET_FILE:hash_table>)
    set_tests_properties(examples/hash_table PROPERTIES TIMEOUT 60)
    foreach(size 1 4 7)
        add_test(NAME examples/heat/n${size} COMMAND ${TUTTI_STAGE}/bin/mpiexec -n ${size} $<TARGET_FILE:heat>)
        set_tests_properties(examples/heat/n${size} PROPERTIES TIMEOUT 60)
    endforeach()
endif()
