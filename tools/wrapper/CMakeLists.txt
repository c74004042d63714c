tutti_tool(mpicc ALIASES mpicxx mpic++ mpifort mpif90 mpif77 oshcc oshc++ oshcxx LIBRARIES tutti_os)
