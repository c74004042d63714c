# The functions of VMPI.h, which every face's C library holds.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(face ${TUTTI_FACES})
    add_library(vmpi_${face} OBJECT ${sources})
    target_include_directories(vmpi_${face} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/../${face}/face)
    target_link_libraries(vmpi_${face} PRIVATE abi_${face} tutti_vmpi)
    tutti_use_precompiled(vmpi_${face} product)
    tutti_unite(vmpi_${face})
    target_link_libraries(face_${face} PRIVATE vmpi_${face} tutti_vmpi)
endforeach()

configure_file(${PROJECT_SOURCE_DIR}/include/VMPI.h ${TUTTI_STAGE}/include/VMPI.h COPYONLY)
install(FILES ${PROJECT_SOURCE_DIR}/include/VMPI.h DESTINATION include)
