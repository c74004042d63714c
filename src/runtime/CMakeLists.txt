tutti_layer(runtime tutti_registry tutti_memory COLD)

# Only the headers: the library is loaded when a launcher asks for it.
file(GLOB pmix_folders /usr/lib/*/pmix2/include)
find_path(PMIX_INCLUDE_DIR pmix.h PATHS ${pmix_folders} PATH_SUFFIXES pmix)
if(PMIX_INCLUDE_DIR)
    target_include_directories(tutti_runtime SYSTEM PRIVATE ${PMIX_INCLUDE_DIR})
else()
    message(STATUS "There is no pmix.h, so Tutti will refuse launchers that speak only PMIx")
endif()
