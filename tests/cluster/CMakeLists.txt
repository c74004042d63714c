find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS *_test.py)
foreach(source ${sources})
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" name ${stem})
    add_test(NAME cluster/${name} COMMAND Python3::Interpreter -B ${source})
    set_tests_properties(cluster/${name} PROPERTIES
        TIMEOUT 300 ENVIRONMENT STAGE=${TUTTI_STAGE} SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
