# The tests of MPI, with their buffers on a GPU: see relocation.c.
set(functions ${PROJECT_SOURCE_DIR}/bindings/tables/functions.txt)
add_custom_command(
    OUTPUT aliases.c
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate_aliases.py ${functions}
            ${TUTTI_STAGE}/include/mpi.h aliases.c
    DEPENDS generate_aliases.py ${functions} mpi_headers)
# With a target of its own, the linter gets the file without building the libraries.
add_custom_target(relocation_aliases DEPENDS aliases.c)
add_library(relocation OBJECT aliases.c relocation.c)
add_dependencies(relocation relocation_aliases)
target_link_libraries(relocation PUBLIC harness_standard gpu_headers)
target_link_options(relocation INTERFACE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)

set(relocated_tests
    coll/collective_movement:3 coll/collective_reduction:3 datatype:2 io/file_overlap:3 io/file:3 io/file_view:5
    p2p/buffering:3 p2p/overlap:2 p2p/partitioned:2 p2p/point_to_point:3 p2p/request:2
    window/accumulate:4 window/one_sided:4)
foreach(entry ${relocated_tests})
    string(REGEX MATCH "^(.*/)?(.*):(.*)$" entry ${entry})
    set(name ${CMAKE_MATCH_2})
    set(size ${CMAKE_MATCH_3})
    tutti_gpu_program(${name}_on_gpu standard cuda ../mpi/${CMAKE_MATCH_1}${name}_test.c)
    target_link_libraries(${name}_on_gpu PRIVATE relocation)
    tutti_gpu_run(mpi/${name}/shm ${name}_on_gpu ${size} cuda ${base_paths})
    tutti_gpu_run(mpi/${name}/tcp ${name}_on_gpu ${size} cuda ${over_tcp})
    list(APPEND kit_programs ${name}_on_gpu)
    string(APPEND kit_runs "${size} ${name}_on_gpu\n")
endforeach()
tutti_gpu_run(mpi/collective_reduction/all_paths collective_reduction_on_gpu 3 cuda ${all_paths})
tutti_gpu_run(mpi/datatype/all_paths datatype_on_gpu 2 cuda ${all_paths})
tutti_gpu_run(mpi/accumulate/all_paths accumulate_on_gpu 4 cuda ${all_paths})
tutti_gpu_run(mpi/point_to_point/hmem point_to_point_on_gpu 3 "cuda;fabric" ${all_paths} ${over_ofi})
