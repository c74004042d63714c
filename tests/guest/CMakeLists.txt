# Tests under a kernel of their own: see README.md.
include(../mpi/harness.cmake)

foreach(program full_disk messages numa separate_opens)
    add_executable(${program} ${program}.c)
    target_link_libraries(${program} PRIVATE harness_standard)
endforeach()
add_executable(messages_counting_gets messages.c count_gets.c)
target_link_libraries(messages_counting_gets PRIVATE harness_standard)
foreach(program loss symmetric)
    add_executable(${program} ${program}.c)
    tutti_use_staged_mpi(${program} PRIVATE)
endforeach()
target_link_libraries(symmetric PRIVATE -l:libtutti_shmem.so.1)

foreach(name nfs numa verbs yama)
    add_test(NAME guest/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-${name} ${PROJECT_BINARY_DIR})
    # A guest takes two cores, and the first one unpacks the kernel for all.
    set_tests_properties(guest/${name} PROPERTIES LABELS long TIMEOUT 7200 PROCESSORS 2 RESOURCE_LOCK guest)
endforeach()
