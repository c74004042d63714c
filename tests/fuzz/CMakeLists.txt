set(analysis analysis delays feed late_arrivals late_senders sites time timeline track ../without_otf2/trace)
list(TRANSFORM analysis REPLACE .+ ${PROJECT_SOURCE_DIR}/tools/profiler/analysis/\\0.cpp)
add_executable(fuzz driver.cpp fabric.cpp trace_buffers.cpp mutator.cpp targets.cpp traffic.cpp ${analysis})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tools)
# The targets give the product networks and peers of their own making, which no product code has reason to do.
target_compile_options(fuzz PRIVATE -O0 -fno-access-control)
# Unoptimised, the widening of its bins would take most of the time.
set_source_files_properties(${PROJECT_SOURCE_DIR}/tools/profiler/analysis/timeline.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(fuzz PRIVATE tutti_mpi tutti_vmpi)
tutti_unite(fuzz)
add_test(NAME fuzz/decoders COMMAND fuzz)
set_tests_properties(fuzz/decoders PROPERTIES TIMEOUT 180)
