add_executable(fuzz driver.cpp mutator.cpp targets.cpp traffic.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_options(fuzz PRIVATE -O0)
target_link_libraries(fuzz PRIVATE tutti_mpi)
# It gives the engine a network and a peer of its own making, which no product code has reason to do.
set_source_files_properties(traffic.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)
add_test(NAME fuzz/decoders COMMAND fuzz)
set_tests_properties(fuzz/decoders PROPERTIES TIMEOUT 180)
