tutti_tool(mpiexec ALIASES mpirun oshrun LIBRARIES tutti_bootstrap)
