# The functions of tutti.h, which every ABI's C library holds.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tutti_c_api STATIC ${sources})
target_include_directories(tutti_c_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tutti_c_api PUBLIC tutti_library)
tutti_unite(tutti_c_api)

configure_file(${PROJECT_SOURCE_DIR}/include/tutti.h ${TUTTI_STAGE}/include/tutti.h COPYONLY)
install(FILES ${PROJECT_SOURCE_DIR}/include/tutti.h DESTINATION include)
