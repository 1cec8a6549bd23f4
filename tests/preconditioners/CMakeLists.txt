gossamer_test_program(preconditioners)
# Its loops run in every iteration of every solve.
set_source_files_properties(systems.cpp PROPERTIES COMPILE_OPTIONS -O1)
