include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

tutti_mpi_test(abi handles_test.c)
foreach(face ${TUTTI_FACES})
    add_test(NAME abi/face/${face} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/face_test.py)
    set_tests_properties(abi/face/${face} PROPERTIES
        TIMEOUT 120 ENVIRONMENT "TEST_FACE=${face};TEST_BUILD=${PROJECT_BINARY_DIR}")
endforeach()

foreach(face openmpi mpich)
    if(face IN_LIST TUTTI_FACES)
        set(source ${CMAKE_CURRENT_SOURCE_DIR}/cxx_bindings_test.cc)
        add_custom_command(OUTPUT cxx_test_${face} COMMAND mpicxx.${face} -w ${source} -o cxx_test_${face} DEPENDS ${source})
        add_custom_target(cxx_bindings_${face} ALL DEPENDS cxx_test_${face})
        add_test(NAME abi/cxx/${face} COMMAND ${TUTTI_STAGE}/bin/mpiexec -n 3 ${CMAKE_CURRENT_BINARY_DIR}/cxx_test_${face})
        set_tests_properties(abi/cxx/${face} PROPERTIES TIMEOUT 60)
    endif()
endforeach()
