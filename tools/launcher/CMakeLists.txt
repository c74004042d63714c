find_package(Iconv REQUIRED)
tutti_tool(mpiexec ALIASES mpirun oshrun tutti-daemon LIBRARIES tutti_bootstrap Iconv::Iconv)
