add_executable(fuzz driver.cpp mutator.cpp targets.cpp traffic.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tools)
# traffic.cpp gives the engine a network and a peer of its own making, which no product code has reason to do.
target_compile_options(fuzz PRIVATE -O0 -fno-access-control)
target_link_libraries(fuzz PRIVATE tutti_mpi)
tutti_unite(fuzz)
add_test(NAME fuzz/decoders COMMAND fuzz)
set_tests_properties(fuzz/decoders PROPERTIES TIMEOUT 180)
