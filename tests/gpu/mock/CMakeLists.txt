# Each stand-in gets a folder, which a test puts in LD_LIBRARY_PATH.
function(tutti_mock target folder name version)
    add_library(${target} SHARED ${ARGN})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} SOVERSION ${version} CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${folder})
    target_link_libraries(${target} PRIVATE gpu_headers)
    # With two in one process, each keeps to its own machine.
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
endfunction()

add_library(mock_machine OBJECT machine.cpp cuda.cpp kernels.cpp)
set_target_properties(mock_machine PROPERTIES CXX_VISIBILITY_PRESET default POSITION_INDEPENDENT_CODE ON)
target_link_libraries(mock_machine PRIVATE gpu_headers)
target_include_directories(mock_machine PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(mock_machine PRIVATE -O1 -ffp-contract=off)

tutti_mock(mock-cuda cuda cuda 1 $<TARGET_OBJECTS:mock_machine>)
tutti_mock(mock-nvrtc cuda nvrtc 12 compiler.cpp)
add_dependencies(mock-cuda mock-nvrtc)

if(TUTTI_HIP_INCLUDE)
    tutti_mock(mock-hip hip amdhip64 5 hip.cpp compiler.cpp $<TARGET_OBJECTS:mock_machine>)
endif()

find_library(TUTTI_REAL_LIBFABRIC libfabric.so.1 REQUIRED)
tutti_mock(mock-fabric fabric fabric 1 fabric.cpp ../../transport/fabric/forwarding.cpp)
target_compile_definitions(mock-fabric PRIVATE REAL_LIBFABRIC="${TUTTI_REAL_LIBFABRIC}")
target_link_libraries(mock-fabric PRIVATE mock-cuda)
