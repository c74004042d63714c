include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

add_executable(heat heat.c)
tutti_use_staged_mpi(heat PRIVATE)
target_link_libraries(heat PRIVATE m)

if(BUILD_TESTING)
    foreach(size 1 4 7)
        add_test(NAME examples/heat/n${size} COMMAND ${TUTTI_STAGE}/bin/mpiexec -n ${size} $<TARGET_FILE:heat>)
        set_tests_properties(examples/heat/n${size} PROPERTIES TIMEOUT 60)
    endforeach()
endif()
