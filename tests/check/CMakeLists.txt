include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)

foreach(face ${TUTTI_FACES})
    add_executable(mistakes_${face} mistakes.c ../faults/scenario.c)
    target_include_directories(mistakes_${face} PRIVATE ../faults)
    target_compile_options(mistakes_${face} PRIVATE -g)
    target_link_libraries(mistakes_${face} PRIVATE harness_${face})
    add_dependencies(mistakes_${face} faces mpiexec)
    list(APPEND programs $<TARGET_FILE:mistakes_${face}>)
endforeach()

if(TUTTI_GFORTRAN AND standard IN_LIST TUTTI_FACES)
    add_custom_command(
        OUTPUT fortran_mistake
        COMMAND ${TUTTI_STAGE}/bin/mpifort -g ${CMAKE_CURRENT_SOURCE_DIR}/mistake.f90 -o fortran_mistake
                ${link_flags}
        DEPENDS mistake.f90 mpicc fortran_standard)
    add_custom_target(mistake_fortran ALL DEPENDS fortran_mistake)
    add_dependencies(mistake_fortran faces)
    list(APPEND programs ${CMAKE_CURRENT_BINARY_DIR}/fortran_mistake)
endif()

tutti_python_tests(check ARGUMENTS ${programs} PROPERTIES TIMEOUT 180)
