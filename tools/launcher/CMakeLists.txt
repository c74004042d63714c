tutti_tool(mpiexec ALIASES mpirun oshrun tutti-daemon LIBRARIES tutti_runtime)
# Debuggers need these names even in a stripped program, and some need their types.
target_link_options(mpiexec PRIVATE LINKER:--export-dynamic-symbol=MPIR_*)
set_source_files_properties(supervision/mpir.cpp PROPERTIES
    COMPILE_OPTIONS -g SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
