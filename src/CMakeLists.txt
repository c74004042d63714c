# Each layer includes only those before it.
foreach(layer base os memory registry runtime datatype transport engine fault library profile coll rma mpi shmem vmpi)
    add_subdirectory(${layer})
endforeach()
