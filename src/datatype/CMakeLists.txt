tutti_layer(datatype tutti_base)

# The kernels' `omp simd` loops need no OpenMP runtime. Without contraction, every CPU rounds a reduction alike.
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-ffp-contract=off;-fno-lto")
set_source_files_properties(pack.cpp PROPERTIES COMPILE_OPTIONS "-ftree-slp-vectorize")
