tutti_python_tests(scripts PROPERTIES TIMEOUT 120)
