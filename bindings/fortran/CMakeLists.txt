# The procedures are C++, so every ABI has them. Only Tutti's own modules need a Fortran compiler.
set(standard_names libtutti_fortran.so.1 libtutti_fortran.so)
set(openmpi_names libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40)
set(mpich_names libmpifort.so.12 libmpichfort.so.12 libmpifort.so.0)
set(standard_files mpif.h mpif-ext.h tutti_mpi_types.f90 mpi.f90 mpi_f08.f90 mpi_ext.f90 mpi_f08_ext.f90)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(abi ${TUTTI_ABIS})
    tutti_generate(fortran ${abi} FILES entries.cpp procedures.cpp ${${abi}_files})
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${abi})
    add_library(fortran_${abi} SHARED ${sources} ${generated}/entries.cpp ${generated}/procedures.cpp)
    tutti_unite(fortran_${abi})
    add_dependencies(fortran_${abi} generate_fortran_${abi})
    # The entries only convert and call, and there are a thousand: more optimisation would buy only compile time.
    set_source_files_properties(${generated}/entries.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
    # Through the PLT, a program binds only the C functions that it uses. The aliases are assembly, which LTO would lose.
    target_compile_options(fortran_${abi} PRIVATE -fplt -fno-lto)
    set_target_properties(fortran_${abi} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
    tutti_abi_dependant(fortran_${abi} ${abi} ${${abi}_names})
endforeach()

if(NOT standard IN_LIST TUTTI_ABIS)
    return()
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/standard)
set(headers ${TUTTI_STAGE}/include/mpif.h ${TUTTI_STAGE}/include/mpif-ext.h)
add_custom_command(
    OUTPUT ${headers}
    COMMAND ${CMAKE_COMMAND} -E copy ${generated}/mpif.h ${generated}/mpif-ext.h ${TUTTI_STAGE}/include
    DEPENDS ${generated}/mpif.h ${generated}/mpif-ext.h)
# With a target of its own, the linter gets the file without building the library.
add_custom_target(fortran_header DEPENDS ${headers})
add_dependencies(fortran_header generate_fortran_standard)
add_dependencies(fortran_standard fortran_header)

# Compiles a module that uses those that follow. gfortran leaves an unchanged .mod alone, so the object is the output.
function(tutti_fortran_module name)
    list(TRANSFORM ARGN APPEND .o OUTPUT_VARIABLE used)
    add_custom_command(
        OUTPUT ${name}.o
        BYPRODUCTS ${TUTTI_STAGE}/include/${name}.mod
        COMMAND ${TUTTI_GFORTRAN} -c -O2 -fPIC -ffree-line-length-none -J ${TUTTI_STAGE}/include ${generated}/${name}.f90
        DEPENDS ${generated}/${name}.f90 ${used})
    target_sources(fortran_standard PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    install(FILES ${TUTTI_STAGE}/include/${name}.mod DESTINATION include)
endfunction()

find_program(TUTTI_GFORTRAN gfortran DOC "The compiler of the modules mpi and mpi_f08")
if(TUTTI_GFORTRAN)
    tutti_fortran_module(tutti_mpi_types)
    tutti_fortran_module(mpi tutti_mpi_types)
    tutti_fortran_module(mpi_f08 tutti_mpi_types)
    tutti_fortran_module(mpi_ext mpi)
    tutti_fortran_module(mpi_f08_ext mpi_f08)
else()
    message(STATUS "There is no gfortran, so the modules mpi and mpi_f08 are left out")
endif()
target_sources(fortran_standard PRIVATE ${headers})
install(FILES ${headers} DESTINATION include)
