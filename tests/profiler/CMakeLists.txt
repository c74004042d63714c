add_executable(profiler_tree ${PROJECT_SOURCE_DIR}/bench/profiler_tree.cpp)
target_link_libraries(profiler_tree PRIVATE tutti_analysis)
tutti_use_precompiled(profiler_tree product)
set_target_properties(profiler_tree PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)

string(REPLACE ";" " " abis "${TUTTI_ABIS}")
foreach(name advice compare page profile tree)
    add_test(NAME profiler/${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(profiler/${name} PROPERTIES TIMEOUT 300
        ENVIRONMENT "STAGE=${TUTTI_STAGE};ABIS=${abis};LINK_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")
endforeach()
# Its findings are shares of the time, which another test's load would change.
set_tests_properties(profiler/advice PROPERTIES RUN_SERIAL ON)
# Its 10,000 ranks take too long under a sanitizer.
if(has_sanitizer)
    set_tests_properties(profiler/tree PROPERTIES DISABLED ON)
endif()
