# The functions of VMPI.h, which every ABI's C library holds.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(abi ${TUTTI_ABIS})
    add_library(vmpi_${abi} OBJECT ${sources})
    target_include_directories(vmpi_${abi} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/../${abi}/generated)
    target_link_libraries(vmpi_${abi} PRIVATE abi_${abi} tutti_vmpi)
    tutti_use_precompiled(vmpi_${abi} product)
    tutti_unite(vmpi_${abi})
    target_link_libraries(library_${abi} PRIVATE vmpi_${abi} tutti_vmpi)
endforeach()

configure_file(${PROJECT_SOURCE_DIR}/include/VMPI.h ${TUTTI_STAGE}/include/VMPI.h COPYONLY)
install(FILES ${PROJECT_SOURCE_DIR}/include/VMPI.h DESTINATION include)
