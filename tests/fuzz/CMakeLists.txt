add_executable(fuzz driver.cpp fabric.cpp trace_buffers.cpp mutator.cpp targets.cpp traffic.cpp)
# The targets give the product networks and peers of their own making, which no product code has reason to do.
target_compile_options(fuzz PRIVATE -O0 -fno-access-control)
target_link_libraries(fuzz PRIVATE tutti_mpi tutti_vmpi tutti_analysis)
tutti_unite(fuzz)
add_test(NAME fuzz/decoders COMMAND fuzz)
set_tests_properties(fuzz/decoders PROPERTIES TIMEOUT 180)
