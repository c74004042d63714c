# Each test is built by each face's own compiler wrappers, and runs on Tutti.
include(${PROJECT_SOURCE_DIR}/tests/mpi/harness.cmake)
if(NOT TUTTI_GFORTRAN)
    return()
endif()

# The arguments after `source` are the compiler's.
function(tutti_fortran_test name face source)
    if(face STREQUAL "standard")
        set(mpicc ${TUTTI_STAGE}/bin/mpicc)
        set(mpifort ${TUTTI_STAGE}/bin/mpifort)
        set(built mpicc fortran_standard)
    else()
        set(mpicc mpicc.${face})
        set(mpifort mpifort.${face})
    endif()
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_${face})
    set(sources interlanguage.c checks.f90 ${source})
    list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    list(SUBLIST sources 1 2 fortran_sources)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
        OUTPUT ${folder}/test
        COMMAND ${mpicc} -c ${CMAKE_CURRENT_SOURCE_DIR}/interlanguage.c
        COMMAND ${mpifort} ${ARGN} ${fortran_sources} interlanguage.o -o test ${link_flags}
        DEPENDS ${sources} ${built}
        WORKING_DIRECTORY ${folder})
    add_custom_target(fortran_${name}_${face} ALL DEPENDS ${folder}/test)
    add_dependencies(fortran_${name}_${face} faces mpiexec)
    add_test(NAME fortran/${name}/${face} COMMAND ${TUTTI_STAGE}/bin/mpiexec -n 3 ${folder}/test)
    set_tests_properties(fortran/${name}/${face} PROPERTIES TIMEOUT 60 ENVIRONMENT_MODIFICATION TEST_ON_PEER=unset:)
endfunction()

foreach(face ${TUTTI_FACES})
    tutti_fortran_test(fixed_form ${face} fixed_form_test.f)
    tutti_fortran_test(include ${face} legacy_test.F90 -fallow-argument-mismatch -w)
    tutti_fortran_test(module ${face} legacy_test.F90 -DUSE_MODULE -O2)
    tutti_fortran_test(f08 ${face} f08_test.F90 -DFACE_${face} -O2)
    tutti_fortran_test(dynamic ${face} dynamic_test.F90)
    add_test(NAME fortran/builds/${face} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/builds_test.py)
    set_tests_properties(fortran/builds/${face} PROPERTIES TIMEOUT 180
        ENVIRONMENT "STAGE=${TUTTI_STAGE};FACE=${face};LINK_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")
endforeach()
if(standard IN_LIST TUTTI_FACES)
    tutti_fortran_test(sections_f08 standard sections_test.F90 -O2 -ffree-line-length-none)
    tutti_fortran_test(sections_module standard sections_test.F90 -DUSE_MPI -O2 -ffree-line-length-none)
endif()
