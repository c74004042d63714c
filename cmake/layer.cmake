# Makes the current folder of src/ the static library tutti_NAME, which may use the libraries that follow.
# The subfolders after COLD, or with COLD alone all of the layer, lie on no fast path. They are compiled once, where
# link-time optimisation would compile them again for each ABI.
function(tutti_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" COLD)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    set(cold_sources)
    foreach(folder ${layer_COLD})
        file(GLOB_RECURSE found ${folder}/*.cpp)
        list(APPEND cold_sources ${found})
        list(REMOVE_ITEM sources ${found})
    endforeach()

    add_library(tutti_${name} STATIC ${sources})
    tutti_compile_layer(tutti_${name} ${layer_UNPARSED_ARGUMENTS})
    if(cold_sources)
        add_library(tutti_${name}_cold OBJECT ${cold_sources})
        tutti_compile_layer(tutti_${name}_cold ${layer_UNPARSED_ARGUMENTS})
        target_sources(tutti_${name} PRIVATE $<TARGET_OBJECTS:tutti_${name}_cold>)
    endif()
    # The ABIs link a layer with LTO; tools and tests, which are many, take its finished code.
    if(TUTTI_LTO AND NOT COLD IN_LIST layer_KEYWORDS_MISSING_VALUES)
        target_compile_options(tutti_${name} PRIVATE "$<$<CONFIG:Release>:-flto;-ffat-lto-objects>")
    endif()
endfunction()

function(tutti_compile_layer target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${target} PUBLIC ${ARGN})
    tutti_use_precompiled(${target} product)
    tutti_unite(${target})
endfunction()
