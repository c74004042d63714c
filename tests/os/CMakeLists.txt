tutti_unit_tests(os tutti_os)
