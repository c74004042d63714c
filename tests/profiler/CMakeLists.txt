string(REPLACE ";" " " abis "${TUTTI_ABIS}")
foreach(name profile page)
    add_test(NAME profiler/${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(profiler/${name} PROPERTIES TIMEOUT 300
        ENVIRONMENT "STAGE=${TUTTI_STAGE};ABIS=${abis};LINK_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")
endforeach()
