# Makes the current folder of src/ the static library tutti_NAME, which may use the libraries that follow.
function(tutti_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(tutti_${name} STATIC ${sources})
    target_include_directories(tutti_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    tutti_use_precompiled(tutti_${name} product)
    # The faces link a layer with LTO; tools and tests, which are many, take its finished code.
    if(TUTTI_LTO)
        target_compile_options(tutti_${name} PRIVATE "$<$<CONFIG:Release>:-flto;-ffat-lto-objects>")
    endif()
    target_link_libraries(tutti_${name} PUBLIC ${ARGN})
endfunction()
