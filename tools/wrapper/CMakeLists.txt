tutti_tool(mpicc ALIASES mpicxx mpic++ mpiCC mpifort mpif90 mpif77 oshcc oshc++ oshcxx LIBRARIES tutti_os)
