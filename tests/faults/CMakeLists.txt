include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)
find_package(Threads REQUIRED)

foreach(program hangs strains survival chaos)
    add_executable(${program} ${program}.c scenario.c ../mpi/check.c)
    target_include_directories(${program} PRIVATE ../mpi)
    target_compile_options(${program} PRIVATE -O0 -g)
    target_link_libraries(${program} PRIVATE Threads::Threads)
    tutti_use_staged_mpi(${program} PRIVATE)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
    add_dependencies(${program} mpiexec tutti)
endforeach()

tutti_python_tests(faults PROPERTIES TIMEOUT 180)
