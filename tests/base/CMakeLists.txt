tutti_unit_tests(base tutti_base)
