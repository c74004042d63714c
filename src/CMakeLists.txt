# Each layer includes only those before it.
foreach(layer base os registry bootstrap datatype transport engine profile coll memory mpi shmem vmpi)
    add_subdirectory(${layer})
endforeach()
