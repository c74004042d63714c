# A user's project, which knows nothing of Tutti.
cmake_minimum_required(VERSION 3.25)
project(sum LANGUAGES ${LANGUAGES})
find_package(MPI 5.0 REQUIRED)

configure_file(sum.c sum.cc COPYONLY)
set(C_source sum.c)
set(CXX_source ${PROJECT_BINARY_DIR}/sum.cc)
set(Fortran_source sum.f90)
foreach(language ${LANGUAGES})
    add_executable(sum_${language} ${${language}_source})
    target_link_libraries(sum_${language} MPI::MPI_${language})
endforeach()
