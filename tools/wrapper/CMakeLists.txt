tutti_tool(mpicc ALIASES mpicxx mpic++ LIBRARIES tutti_os)
