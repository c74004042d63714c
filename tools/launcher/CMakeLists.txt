tutti_tool(mpiexec ALIASES mpirun oshrun tutti-daemon LIBRARIES tutti_runtime)
