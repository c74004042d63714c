include_guard(GLOBAL)

# Builds `target` as the staged mpicc would. The library is named by a flag and not as a file, so that a change to it
# relinks no program.
function(tutti_use_staged_mpi target scope)
    target_include_directories(${target} SYSTEM ${scope} ${TUTTI_STAGE}/include)
    target_link_directories(${target} ${scope} ${TUTTI_STAGE}/lib)
    target_link_libraries(${target} ${scope} -l:libmpi_abi.so.1)
    add_dependencies(${target} libraries)
endfunction()
