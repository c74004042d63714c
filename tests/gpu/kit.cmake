# A folder that runs the tests and the benchmark on a real GPU, also on a machine that cannot build Tutti.
add_executable(gpu_bench ${PROJECT_SOURCE_DIR}/bench/gpu_bench.c)
tutti_use_staged_mpi(gpu_bench PRIVATE)
target_link_libraries(gpu_bench PRIVATE gpu_headers -L${mocks}/cuda -lcuda)
add_dependencies(gpu_bench libraries mock-cuda)

list(APPEND kit_programs gpu_bench cuda_buffers_standard)
if(TUTTI_HIP_INCLUDE)
    list(APPEND kit_programs hip_buffers_standard)
endif()
list(TRANSFORM kit_programs REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE kit_files)
file(CONFIGURE OUTPUT mpi_tests.txt CONTENT "${kit_runs}")
set(kit ${PROJECT_BINARY_DIR}/gpu-kit)
add_custom_target(gpu-kit
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${kit}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${kit}/programs
    COMMAND cp -a ${TUTTI_STAGE}/bin ${TUTTI_STAGE}/include ${TUTTI_STAGE}/lib ${kit}
    COMMAND cp ${kit_files} mpi_tests.txt ${PROJECT_SOURCE_DIR}/examples/halo.cu ${kit}/programs
    COMMAND cp ${CMAKE_CURRENT_SOURCE_DIR}/run-on-gpu ${kit}/run
    DEPENDS ${kit_programs} mpicc tutti)
add_test(NAME gpu/kit COMMAND sh -c "'${CMAKE_COMMAND}' --build '${PROJECT_BINARY_DIR}' --target gpu-kit && '${kit}/run'")
set_tests_properties(gpu/kit PROPERTIES LABELS long RUN_SERIAL ON TIMEOUT 600
    ENVIRONMENT "LD_LIBRARY_PATH=${mocks}/cuda;MOCK_GPU_HEAP=1")
