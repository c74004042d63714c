include(../mpi/harness.cmake)

tutti_mpi_test(vmpi partitions_test.c)

add_executable(coupled coupled.c ../mpi/check.c)
target_include_directories(coupled PRIVATE ../mpi)
target_compile_options(coupled PRIVATE -O0)
add_executable(in_situ ${PROJECT_SOURCE_DIR}/examples/in_situ.c)
add_executable(analyser ${PROJECT_SOURCE_DIR}/examples/analyser.c)
add_executable(stream_bench ${PROJECT_SOURCE_DIR}/bench/stream_bench.c)
foreach(program coupled in_situ analyser stream_bench)
    tutti_use_staged_mpi(${program} PRIVATE)
    target_link_libraries(${program} PRIVATE m)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
    add_dependencies(${program} mpiexec)
endforeach()

tutti_python_tests(vmpi PROPERTIES TIMEOUT 180)
set_property(TEST vmpi/jobs APPEND PROPERTY ENVIRONMENT "LINK_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")

# Each program checks its own result, which it gets right only in a world of its own.
add_test(NAME vmpi/worlds COMMAND ${TUTTI_STAGE}/bin/mpiexec --partition-worlds
         -n 2 $<TARGET_FILE:hash_table> : -n 2 $<TARGET_FILE:heat> : -n 3 $<TARGET_FILE:hash_table>)
set_tests_properties(vmpi/worlds PROPERTIES TIMEOUT 60)
