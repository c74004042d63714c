# The typed functions are compiled once, and linked into a thin dependant of each ABI that has OpenSHMEM.
set(standard_names libtutti_shmem.so.1 libtutti_shmem.so)
set(openmpi_names liboshmem.so.40)

set(include ${TUTTI_STAGE}/include)
add_custom_command(
    OUTPUT standard.cpp extensions.cpp ${include}/shmem.h ${include}/pshmem.h
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${CMAKE_CURRENT_BINARY_DIR}
    COMMAND ${CMAKE_COMMAND} -E copy shmem.h pshmem.h ${include}
    DEPENDS generate.py recorded.py functions.txt exports.cpp.in shmem.h.in pshmem.h.in
    COMMENT "Generating OpenSHMEM's functions")
add_custom_target(generate_shmem DEPENDS standard.cpp)
configure_file(${PROJECT_SOURCE_DIR}/include/shmemx.h ${include}/shmemx.h COPYONLY)
# The headers' deprecated paths.
foreach(header shmem.h shmemx.h)
    file(CONFIGURE OUTPUT ${include}/mpp/${header} CONTENT "#include \"../${header}\"\n")
endforeach()
install(FILES ${include}/shmem.h ${include}/pshmem.h ${include}/shmemx.h DESTINATION include)
install(DIRECTORY ${include}/mpp DESTINATION include)

add_library(shmem_functions OBJECT calls.cpp standard.cpp)
target_include_directories(shmem_functions PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(shmem_functions SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(shmem_functions generate_shmem)

set(openmpi_sources extensions.cpp openmpi.cpp)
foreach(abi standard openmpi)
    if(abi IN_LIST TUTTI_ABIS)
        target_link_libraries(library_${abi} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,tutti_shmem>)
        add_library(shmem_${abi} SHARED ${${abi}_sources} $<TARGET_OBJECTS:shmem_functions>)
        target_include_directories(shmem_${abi} PRIVATE $<TARGET_PROPERTY:shmem_functions,INCLUDE_DIRECTORIES>)
        add_dependencies(shmem_${abi} generate_shmem)
        tutti_abi_dependant(shmem_${abi} ${abi} ${${abi}_names})
    endif()
endforeach()
if(openmpi IN_LIST TUTTI_ABIS)
    target_sources(library_openmpi PRIVATE implicit_mpi.cpp)
endif()
