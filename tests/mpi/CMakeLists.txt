include(harness.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
    tutti_mpi_test(mpi ${source})
endforeach()

if(standard IN_LIST TUTTI_ABIS)
    add_test(NAME mpi/overlap/without_a_thread
             COMMAND ${TUTTI_STAGE}/bin/mpiexec -n 2 $<TARGET_FILE:overlap_test>
                     a_large_message_arrives_while_its_sender_stays_out_of_mpi)
    set_tests_properties(mpi/overlap/without_a_thread PROPERTIES TIMEOUT 60 ENVIRONMENT TUTTI_OVERLAP=0)
endif()
