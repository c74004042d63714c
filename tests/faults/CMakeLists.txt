include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

foreach(program hangs strains survival chaos)
    add_executable(${program} ${program}.c scenario.c ../mpi/check.c)
    target_include_directories(${program} PRIVATE ../mpi)
    target_compile_options(${program} PRIVATE -O0 -g)
    target_link_libraries(${program} PRIVATE Threads::Threads)
    tutti_use_staged_mpi(${program} PRIVATE)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
    add_dependencies(${program} mpiexec tutti)
endforeach()

add_executable(survival_on_mock survival.c scenario.c ../mpi/check.c)
target_include_directories(survival_on_mock PRIVATE ../mpi)
target_link_libraries(survival_on_mock PRIVATE Threads::Threads mock_transport)
tutti_use_staged_mpi(survival_on_mock PRIVATE)
set_target_properties(survival_on_mock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)

tutti_python_tests(faults PROPERTIES TIMEOUT 180)
