find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(${PROJECT_SOURCE_DIR}/cmake/staged_mpi.cmake)

add_executable(talker talker.c)
tutti_use_staged_mpi(talker PRIVATE)
add_executable(simulation simulation.cpp)
target_link_libraries(simulation PRIVATE tutti_coll)
target_compile_options(simulation PRIVATE -O0)
set_target_properties(talker simulation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)

file(GLOB sources CONFIGURE_DEPENDS *_test.py)
foreach(source ${sources})
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" name ${stem})
    add_test(NAME cluster/${name} COMMAND Python3::Interpreter -B ${source})
    set_tests_properties(cluster/${name} PROPERTIES
        TIMEOUT 300 ENVIRONMENT "STAGE=${TUTTI_STAGE};BUILD=${PROJECT_BINARY_DIR}"
        SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
