# The programs that the tests run. They lie in the stage, since a process finds mpiexec from its own path.
add_executable(actor actor.cpp)
add_executable(registry_user registry_user.c ../mpi/check.c)
target_include_directories(registry_user PRIVATE ../mpi)
foreach(program actor registry_user)
    target_compile_options(${program} PRIVATE -O0)
    target_link_libraries(${program} PRIVATE tutti_c_api Threads::Threads)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
    add_dependencies(${program} mpiexec)
endforeach()

tutti_python_tests(tools PROPERTIES TIMEOUT 180)
add_test(NAME tools/scancel COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/schedulers/scancel_test.py)
set_tests_properties(tools/apptainer tools/scancel PROPERTIES
    LABELS long TIMEOUT 600 SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
set_property(TEST tools/scancel PROPERTY ENVIRONMENT STAGE=${TUTTI_STAGE} PYTHONPATH=${PROJECT_SOURCE_DIR})

add_library(static_tls SHARED static_tls.c)
add_executable(static_tls_user static_tls_user.c)
target_link_libraries(static_tls_user PRIVATE static_tls)
add_test(NAME tools/static_tls COMMAND mpiexec -n 1 $<TARGET_FILE:static_tls_user> word)

include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)
foreach(abi ${TUTTI_ABIS})
    # They have a main() of their own, or none, and take only the ABI's headers and libraries from the harness.
    add_executable(debugged_${abi} debugged.c)
    add_executable(greeter_${abi} greeter.c)
    add_library(plugin_${abi} MODULE plugin.c)
    foreach(target debugged_${abi} greeter_${abi} plugin_${abi})
        target_compile_options(${target} PRIVATE -O0 -g)
        target_include_directories(${target} SYSTEM PRIVATE
            $<TARGET_PROPERTY:harness_${abi},INTERFACE_INCLUDE_DIRECTORIES>)
        target_link_directories(${target} PRIVATE $<TARGET_PROPERTY:harness_${abi},INTERFACE_LINK_DIRECTORIES>)
        target_link_libraries(${target} PRIVATE $<TARGET_PROPERTY:harness_${abi},INTERFACE_LINK_LIBRARIES>)
        set_target_properties(${target} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests LIBRARY_OUTPUT_DIRECTORY ${TUTTI_STAGE}/tests)
        add_dependencies(${target} libraries mpiexec)
    endforeach()
endforeach()
# The sanitizers' runtimes work under neither gdb nor valgrind, nor beside another's, and no image holds them.
if(has_sanitizer)
    set_tests_properties(tools/debugging tools/sanitizers tools/apptainer tools/scancel PROPERTIES DISABLED ON)
endif()
