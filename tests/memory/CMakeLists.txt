tutti_unit_tests(memory tutti_memory)
