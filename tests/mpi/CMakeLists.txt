include(harness.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
    tutti_mpi_test(mpi ${source})
endforeach()
