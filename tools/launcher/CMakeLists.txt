tutti_tool(mpiexec ALIASES mpirun LIBRARIES tutti_bootstrap)
