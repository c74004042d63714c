include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

tutti_mpi_test(abi handles_test.c)
foreach(face ${TUTTI_FACES})
    add_test(NAME abi/face/${face} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/face_test.py)
    set_tests_properties(abi/face/${face} PROPERTIES
        TIMEOUT 120 ENVIRONMENT "TEST_FACE=${face};TEST_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
