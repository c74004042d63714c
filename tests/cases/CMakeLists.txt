# Small programs for faults that users of other MPIs have reported.
include(../mpi/harness.cmake)

# A case runs once its kind, the first word of its name, is listed here.
set(kinds
    connect
    datatype
    intercomm
    io
    lifecycle
    match
    reduce
    rma
    shmem
    spawn
)
foreach(kind ${kinds})
    file(GLOB sources CONFIGURE_DEPENDS ${kind}_*.c)
    foreach(source ${sources})
        tutti_mpi_test(cases ${source})
    endforeach()
endforeach()
