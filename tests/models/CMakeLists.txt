foreach(model ring reply_slot doorbell sleepers agreement)
    add_test(NAME models/${model} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_CURRENT_SOURCE_DIR}/${model}.pml)
    set_tests_properties(models/${model} PROPERTIES TIMEOUT 60)
endforeach()
