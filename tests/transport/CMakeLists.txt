tutti_unit_tests(transport tutti_transport)

# Each process takes a quarter of a second to load libfabric, so only a few of the spawns run over it.
if(standard IN_LIST TUTTI_ABIS)
    foreach(provider tcp shm)
        add_test(NAME transport/ofi/spawn/${provider}
                 COMMAND ${TUTTI_STAGE}/bin/mpiexec -n 3 $<TARGET_FILE:spawn_test>
                         jobs_that_have_never_met_make_an_intercommunicator disconnect_completes_pending_traffic)
        set_tests_properties(transport/ofi/spawn/${provider} PROPERTIES
            TIMEOUT 60 ENVIRONMENT "TUTTI_TRANSPORTS=ofi;FI_PROVIDER=${provider};TUTTI_INTERFACES=lo")
    endforeach()
endif()

add_subdirectory(fabric)
add_subdirectory(mock)
