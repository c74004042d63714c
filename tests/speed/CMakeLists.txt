# The budgets are those of the library as users get it.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Release" OR NOT TUTTI_LTO)
    return()
endif()
include(../mpi/harness.cmake)

set(programs)
foreach(face ${TUTTI_FACES})
    add_executable(counted_${face} counted.c)
    target_link_libraries(counted_${face} PRIVATE harness_${face})
    add_dependencies(counted_${face} faces mpiexec)
    list(APPEND programs $<TARGET_FILE:counted_${face}>)
endforeach()
add_test(NAME speed/counts
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/counts_test.py ${TUTTI_STAGE}/bin/mpiexec ${programs})
set_tests_properties(speed/counts PROPERTIES RUN_SERIAL ON)
