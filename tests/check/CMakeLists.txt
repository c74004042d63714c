include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)

foreach(abi ${TUTTI_ABIS})
    add_executable(mistakes_${abi} mistakes.c ../faults/scenario.c)
    target_include_directories(mistakes_${abi} PRIVATE ../faults)
    target_compile_options(mistakes_${abi} PRIVATE -g)
    target_link_libraries(mistakes_${abi} PRIVATE harness_${abi})
    add_dependencies(mistakes_${abi} libraries mpiexec)
    list(APPEND programs $<TARGET_FILE:mistakes_${abi}>)
endforeach()

if(TUTTI_GFORTRAN AND standard IN_LIST TUTTI_ABIS)
    add_custom_command(
        OUTPUT fortran_mistake
        COMMAND ${TUTTI_STAGE}/bin/mpifort -g ${CMAKE_CURRENT_SOURCE_DIR}/mistake.f90 -o fortran_mistake
                ${link_flags}
        DEPENDS mistake.f90 mpicc fortran_standard)
    add_custom_target(mistake_fortran ALL DEPENDS fortran_mistake)
    add_dependencies(mistake_fortran libraries)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/fortran_mistake)
endif()

tutti_python_tests(check ARGUMENTS ${programs} PROPERTIES TIMEOUT 180)
