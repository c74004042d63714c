# Each layer includes only those before it.
foreach(layer base os registry bootstrap datatype transport engine coll memory mpi shmem)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
        add_subdirectory(${layer})
    endif()
endforeach()
