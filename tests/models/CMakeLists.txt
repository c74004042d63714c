add_test(NAME models/agreement COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_CURRENT_SOURCE_DIR}/agreement.pml)
set_tests_properties(models/agreement PROPERTIES TIMEOUT 60)

# The checker takes the place of a sanitizer's runtime.
if(has_sanitizer)
    return()
endif()

# Makes a program of these files and the checker.
function(tutti_models name optimisation)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES UNITY_BUILD ${TUTTI_UNITY} UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${name} PRIVATE model_checker)
    # Without builtins, every memcpy is a call that the checker sees.
    target_compile_options(${name} PRIVATE ${optimisation} -g1 -fsanitize=thread -fno-builtin -Wno-parentheses
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan -Wno-subobject-linkage>)
    # The checks include the product's sources. What those call and a check never reaches is left out.
    target_link_options(${name} PRIVATE -no-pie LINKER:--unresolved-symbols=ignore-all
                        LINKER:--wrap=memcpy,--wrap=memmove,--wrap=memset)
endfunction()

# The checked sources find a mock in place of each of these headers.
set(headers engine/runtime engine/progress/relax coll/team shmem/runtime)
set(mocks engine relax team shmem)
foreach(header mock IN ZIP_LISTS headers mocks)
    file(CONFIGURE OUTPUT mocks/${header}.hpp CONTENT "#include \"${mock}_mock.hpp\"\n")
endforeach()

add_library(model_checker OBJECT checker/execution.cpp checker/instrumentation.cpp checker/model.cpp kernel.cpp)
set_target_properties(model_checker PROPERTIES UNITY_BUILD ${TUTTI_UNITY})
target_include_directories(model_checker PUBLIC . ${CMAKE_CURRENT_BINARY_DIR}/mocks ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR}/tools ${PROJECT_SOURCE_DIR}/bindings)
target_include_directories(model_checker SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/bindings/shmem)
target_compile_options(model_checker PUBLIC -U_FORTIFY_SOURCE -fno-access-control PRIVATE -Og)
target_link_libraries(model_checker PUBLIC fmt::fmt)

tutti_models(quick_models -Og litmus_check.cpp queue_check.cpp)
add_test(NAME models/quick COMMAND quick_models --bound 2)
set_tests_properties(models/quick PROPERTIES TIMEOUT 60)

file(GLOB checks CONFIGURE_DEPENDS *_check.cpp)
tutti_models(all_models -O1 EXCLUDE_FROM_ALL ${checks})
add_dependencies(all_models generate_shmem)
add_test(NAME models/build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target all_models)
set_tests_properties(models/build PROPERTIES LABELS long FIXTURES_SETUP all_models RUN_SERIAL ON TIMEOUT 900)
foreach(check ${checks})
    string(REGEX REPLACE ".*/(.*)_check.cpp" "\\1" area ${check})
    add_test(NAME models/${area} COMMAND all_models ${area}/)
    set_tests_properties(models/${area} PROPERTIES LABELS long FIXTURES_REQUIRED all_models TIMEOUT 1800)
endforeach()
