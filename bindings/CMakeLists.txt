find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Where each face's libraries lie under the prefix, and the names of its C library: the soname, then links to it.
set(standard_folder lib)
set(standard_names libmpi_abi.so.1 libmpi_abi.so)
set(openmpi_folder lib/tutti/openmpi)
set(openmpi_names libmpi.so.40)
set(mpich_folder lib/tutti/mpich)
set(mpich_names libmpi.so.12 libmpich.so.12 libmpi.so.0)

file(GLOB generator_inputs CONFIGURE_DEPENDS generate/*.py generate/*.in tables/*.txt)
file(GLOB_RECURSE bindings CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} c/*.cpp)
add_custom_target(faces ALL)
add_subdirectory(tutti)

# Makes the target generate_LANGUAGE_FACE, which writes the FILES into the current build folder's FACE.
function(tutti_generate language face)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FILES;DEPENDS")
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${face})
    list(TRANSFORM arg_FILES PREPEND ${folder}/)
    add_custom_command(
        OUTPUT ${folder}/${language}.stamp
        BYPRODUCTS ${arg_FILES}
        COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generate/generate.py ${language} ${face} ${folder}
        COMMAND ${CMAKE_COMMAND} -E touch ${folder}/${language}.stamp
        DEPENDS ${generator_inputs} ${arg_DEPENDS}
        COMMENT "Generating ${language} for the ${face} face")
    add_custom_target(generate_${language}_${face} DEPENDS ${folder}/${language}.stamp)
endfunction()

# Stages and installs a shared library of a face under its soname. The further names become links to it: the loader
# knows a file that it has loaded by any name, so a process holds it once.
function(tutti_face_library target face soname)
    set(folder ${TUTTI_STAGE}/${${face}_folder})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${soname} PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} LIBRARY DESTINATION ${${face}_folder})
    file(MAKE_DIRECTORY ${folder})
    foreach(name ${ARGN})
        file(CREATE_LINK ${soname} ${folder}/${name} SYMBOLIC)
        install(FILES ${folder}/${name} DESTINATION ${${face}_folder})
    endforeach()
    add_dependencies(faces ${target})
endfunction()

# Makes a library a thin dependant of the face's C library, with the exports that the current folder's map lists.
function(tutti_face_dependant target face)
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    target_link_libraries(${target} PRIVATE abi_${face} face_${face})
    # One that throws to the program must share the program's libstdc++, which counts the exceptions in flight.
    target_link_options(${target} PRIVATE $<$<NOT:$<BOOL:$<TARGET_PROPERTY:TUTTI_THROWS>>>:-static-libstdc++>
                        LINKER:--version-script=${exports} LINKER:-O1)
    # The C library keeps callbacks into it, whichever plugin has been closed since.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports} LINK_DEPENDS_NO_SHARED ON INSTALL_RPATH $ORIGIN)
    tutti_face_library(${target} ${face} ${ARGN})
endfunction()

# The target abi_FACE gives the face's headers, and face_FACE is its C library.
function(tutti_face face)
    set(units ${bindings} data.cpp recorded.cpp unsupported.cpp)
    tutti_generate(c ${face} FILES ${units} unsupported.txt face/mpi.h face/tables.hpp face/sentinels.hpp
                   DEPENDS ${bindings})
    add_library(abi_${face} INTERFACE)
    target_include_directories(abi_${face} INTERFACE
        . abi/${face} ${CMAKE_CURRENT_BINARY_DIR}/${face} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(abi_${face} INTERFACE TUTTI_VERSION="${PROJECT_VERSION}")
    add_dependencies(abi_${face} generate_c_${face})

    list(TRANSFORM units PREPEND ${CMAKE_CURRENT_BINARY_DIR}/${face}/)
    file(GLOB sources CONFIGURE_DEPENDS abi/*.cpp abi/${face}/*.cpp)
    add_library(face_${face} SHARED ${units} ${sources})
    target_link_libraries(face_${face} PRIVATE abi_${face} tutti_profile $<TARGET_NAME_IF_EXISTS:tutti_mpi>
        $<$<TARGET_EXISTS:tutti_c_api>:$<LINK_LIBRARY:WHOLE_ARCHIVE,tutti_c_api>>)
    tutti_use_precompiled(face_${face} product)
    tutti_unite(face_${face})
    # libgcc stays shared: an exception that a user's callback throws must meet one unwinder on its way through.
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/abi/exports.map)
    target_link_options(face_${face} PRIVATE -static-libstdc++ LINKER:--version-script=${exports} LINKER:-O1)
    # Its threads and its hook at a thread's exit outlast a dlclose.
    target_link_options(face_${face} PRIVATE LINKER:-z,nodelete)
    set_target_properties(face_${face} PROPERTIES LINK_DEPENDS ${exports}
                          INTERPROCEDURAL_OPTIMIZATION_RELEASE ${TUTTI_LTO})
    # Its variables are declared with other types, and the executable's copies may take their place.
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${face}/data.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)
    tutti_face_library(face_${face} ${face} ${${face}_names})
endfunction()

foreach(face ${TUTTI_FACES})
    tutti_face(${face})
endforeach()

if(standard IN_LIST TUTTI_FACES)
    set(headers ${CMAKE_CURRENT_BINARY_DIR}/standard/face/mpi.h ${PROJECT_SOURCE_DIR}/include/mpi-ext.h)
    file(MAKE_DIRECTORY ${TUTTI_STAGE}/include)
    add_custom_command(
        OUTPUT ${TUTTI_STAGE}/include/mpi.h ${TUTTI_STAGE}/include/mpi-ext.h
        COMMAND ${CMAKE_COMMAND} -E copy ${headers} ${TUTTI_STAGE}/include
        DEPENDS ${headers})
    add_custom_target(mpi_headers DEPENDS ${TUTTI_STAGE}/include/mpi.h)
    add_dependencies(mpi_headers generate_c_standard)
    add_dependencies(face_standard mpi_headers)
    install(FILES ${headers} DESTINATION include)
endif()

add_subdirectory(cxx)
add_subdirectory(vmpi)
add_subdirectory(fortran)
add_subdirectory(shmem)
