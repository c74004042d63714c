# The sanitizers' libraries need their runtimes in each program, and export symbols of their own.
if(has_sanitizer)
    return()
endif()

tutti_python_tests(packaging ARGUMENTS -v PROPERTIES TIMEOUT 600)
# CPack writes its manifest into the build tree.
set_tests_properties(packaging/debian packaging/tarball PROPERTIES RESOURCE_LOCK cpack)
