tutti_unit_tests(coll tutti_coll)

if(NOT standard IN_LIST TUTTI_ABIS)
    return()
endif()

# Runs a test of tests/mpi on several nodes, all of them this host. `settings` is a list of NAME=VALUE, and the further
# arguments are mpiexec's.
function(tutti_add_levels_run name program settings)
    add_test(NAME coll/levels/${program}/${name}
             COMMAND ${TUTTI_STAGE}/bin/mpiexec --launch-agent ${PROJECT_SOURCE_DIR}/tests/cluster/this-host ${ARGN}
                     $<TARGET_FILE:collective_${program}_test>)
    set_tests_properties(coll/levels/${program}/${name} PROPERTIES
        TIMEOUT 60 ENVIRONMENT "TUTTI_INTERFACES=lo;${settings}")
endfunction()

# With these, slices pay even for the short vectors of a test.
set(slices TUTTI_COLL_LONG_MESSAGE=200 TUTTI_COLL_NODE_LATENCY=0 TUTTI_COLL_NETWORK_BANDWIDTH=1000G)
tutti_add_levels_run(even reduction "${slices}" -n 6 --host a:3,b:3)
tutti_add_levels_run(uneven reduction "" -n 6 --host a:3,b:1,c:2)
tutti_add_levels_run(in_turn reduction "${slices}" -n 6 --host a:2,b:2,c:2 --map-by node)
tutti_add_levels_run(uneven movement "" -n 5 --host a:2,b:3)
tutti_add_levels_run(in_turn_by_fabric movement "TUTTI_TRANSPORTS=shm,ofi;FI_PROVIDER=tcp"
                     -n 6 --host a:2,b:2,c:2 --map-by node)
