# CPack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
    # The loader does not search here, so the other MPIs' libraries stay the system's.
    set(CPACK_PACKAGING_INSTALL_PREFIX /usr/lib/tutti)
    set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/system_files.cmake)
endif()
