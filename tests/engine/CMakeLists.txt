tutti_unit_tests(engine tutti_engine)
