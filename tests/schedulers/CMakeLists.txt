include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

add_executable(guest guest.c ../faults/scenario.c ../mpi/check.c)
target_include_directories(guest PRIVATE ../faults ../mpi)
target_compile_options(guest PRIVATE -O0 -g)
tutti_use_staged_mpi(guest PRIVATE)
set_target_properties(guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
add_dependencies(guest actor mpiexec tutti)

foreach(launcher Unreachable Run Hydra HydraNodes OpenMpi Prrte PrrteNodes SlurmPmix SlurmPmi2
                 SlurmAllocation SlurmCleanUp)
    add_test(NAME schedulers/${launcher}
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/launchers_test.py ${launcher})
    set_tests_properties(schedulers/${launcher} PROPERTIES
        TIMEOUT 300 ENVIRONMENT "STAGE=${TUTTI_STAGE};PYTHONPATH=${PROJECT_SOURCE_DIR};LINK_FLAGS=${CMAKE_EXE_LINKER_FLAGS}"
        SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
