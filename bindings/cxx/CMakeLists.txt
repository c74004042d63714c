set(openmpi_names libmpi_cxx.so.40)
set(mpich_names libmpicxx.so.12 libmpichcxx.so.12 libmpicxx.so.0)

foreach(face openmpi mpich)
    if(face IN_LIST TUTTI_FACES)
        tutti_generate(cxx ${face} FILES objects.cpp)
        add_library(cxx_${face} SHARED classes.cpp ${face}.cpp ${CMAKE_CURRENT_BINARY_DIR}/${face}/objects.cpp)
        add_dependencies(cxx_${face} generate_cxx_${face})
        # The tables of virtual functions have one type here and another there, which LTO would refuse.
        target_compile_options(cxx_${face} PRIVATE -fno-lto)
        tutti_face_dependant(cxx_${face} ${face} ${${face}_names})
        target_sources(face_${face} PRIVATE operation_hook.cpp)
    endif()
endforeach()
