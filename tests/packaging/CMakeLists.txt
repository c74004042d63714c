find_package(Python3 REQUIRED COMPONENTS Interpreter)

# The sanitizers' libraries need their runtimes in each program, and export symbols of their own.
if(CMAKE_C_FLAGS_DEBUG MATCHES -fsanitize)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.py)
foreach(source ${sources})
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" name ${stem})
    add_test(NAME packaging/${name} COMMAND Python3::Interpreter -B ${source} -v)
    set_tests_properties(packaging/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT STAGE=${TUTTI_STAGE})
endforeach()
# CPack writes its manifest into the build tree.
set_tests_properties(packaging/debian packaging/tarball PROPERTIES RESOURCE_LOCK cpack)
