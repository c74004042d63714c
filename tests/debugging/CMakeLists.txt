include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)
if(NOT standard IN_LIST TUTTI_ABIS)
    return()
endif()

function(tutti_debugged_program name abi)
    add_executable(${name} ${ARGN} ../faults/scenario.c)
    target_include_directories(${name} PRIVATE ../faults)
    target_compile_options(${name} PRIVATE -g)
    target_link_libraries(${name} PRIVATE harness_${abi})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
    add_dependencies(${name} libraries mpiexec tutti)
endfunction()

tutti_debugged_program(failures standard failures.c failures.cpp)
set_source_files_properties(failures.cpp PROPERTIES COMPILE_OPTIONS -O2)
foreach(abi ${TUTTI_ABIS})
    tutti_debugged_program(races_${abi} ${abi} races.c)
endforeach()

if(TUTTI_GFORTRAN)
    # The run-time library's own handler would otherwise show a crash.
    add_custom_command(
        OUTPUT ${TUTTI_STAGE}/tests/failures_fortran
        COMMAND ${TUTTI_STAGE}/bin/mpifort -g -fno-backtrace ${CMAKE_CURRENT_SOURCE_DIR}/failures.f90
                -o ${TUTTI_STAGE}/tests/failures_fortran ${link_flags}
        DEPENDS failures.f90 mpicc fortran_standard failures)
    add_custom_target(fortran_failures ALL DEPENDS ${TUTTI_STAGE}/tests/failures_fortran)
endif()

tutti_python_tests(debugging PROPERTIES TIMEOUT 300)
# The sanitizers' runtimes catch crashes, have frames and threads of their own, and cannot be loaded into Python.
if(has_sanitizer)
    set_tests_properties(debugging/stacks debugging/languages PROPERTIES DISABLED ON)
endif()
