# The budgets are those of the library as users get it.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Release" OR NOT TUTTI_LTO)
    return()
endif()
include(../mpi/harness.cmake)

set(programs)
foreach(abi ${TUTTI_ABIS})
    add_executable(counted_${abi} counted.c)
    target_link_libraries(counted_${abi} PRIVATE harness_${abi})
    add_dependencies(counted_${abi} libraries mpiexec)
    list(APPEND programs $<TARGET_FILE:counted_${abi}>)
endforeach()
add_test(NAME speed/counts
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/counts_test.py ${TUTTI_STAGE}/bin/mpiexec ${programs})
set_tests_properties(speed/counts PROPERTIES RUN_SERIAL ON)
