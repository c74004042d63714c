string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES -fsanitize)
    set(has_sanitizer ON)
endif()

set(TUTTI_TEST_FOLDERS "*" CACHE STRING "The folders of tests to build")
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Makes the *_test.cpp files of the current folder one GoogleTest program, linked with the libraries that follow.
function(tutti_unit_tests name)
    find_package(GTest REQUIRED GLOBAL)
    find_package(rapidcheck REQUIRED GLOBAL)
    if(TUTTI_PRECOMPILE AND NOT TARGET precompiled_tests)
        tutti_precompile(tests gtest/gtest.h)
        target_compile_options(precompiled_tests PRIVATE -O0)
        target_link_libraries(precompiled_tests PRIVATE GTest::gtest)
    endif()
    file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
    add_executable(${name}_tests ${sources})
    # Tests are many and brief, so compiling them costs more than running them.
    target_compile_options(${name}_tests PRIVATE -O0)
    tutti_use_precompiled(${name}_tests tests)
    tutti_unite(${name}_tests)
    target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gtest_main rapidcheck)
    add_test(NAME unit/${name} COMMAND ${name}_tests)
    set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 120)
endfunction()

# Makes each *_test.py file of the current folder the test AREA/NAME, with the properties that follow.
function(tutti_python_tests area)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "ARGUMENTS;PROPERTIES")
    file(GLOB sources CONFIGURE_DEPENDS *_test.py)
    foreach(source ${sources})
        cmake_path(GET source STEM stem)
        string(REGEX REPLACE "_test$" "" name ${stem})
        add_test(NAME ${area}/${name} COMMAND Python3::Interpreter -B ${source} ${test_ARGUMENTS})
        set_tests_properties(${area}/${name} PROPERTIES ENVIRONMENT STAGE=${TUTTI_STAGE} ${test_PROPERTIES})
    endforeach()
endfunction()

# For the programs that a compiler wrapper links.
separate_arguments(link_flags UNIX_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")

list(TRANSFORM TUTTI_TEST_FOLDERS APPEND /CMakeLists.txt OUTPUT_VARIABLE patterns)
file(GLOB folders CONFIGURE_DEPENDS ${patterns})
foreach(folder ${folders})
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
