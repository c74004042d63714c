tutti_tool(mpicc ALIASES mpicxx mpic++ mpifort mpif90 mpif77 LIBRARIES tutti_os)
