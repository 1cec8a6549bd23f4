if(NOT TARGET gossamer::cusparse_legacy)
  add_test(NAME cusparse_legacy COMMAND "${CMAKE_COMMAND}" -E echo "Skipped: this build has no legacy cuSPARSE library")
  set_tests_properties(cusparse_legacy PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
  return()
endif()

add_library(cuda_mock MODULE mock/without_gpu.c)
target_link_libraries(cuda_mock PRIVATE gossamer_flags CUDA::toolkit)
set(preload "LD_PRELOAD=$<TARGET_FILE:cuda_mock>")

gossamer_test_program(cusparse_legacy LIBRARIES gossamer::cusparse_legacy hipsparse CUDA::cusparse CUDA::cudart)
target_sources(test_cusparse_legacy PRIVATE ../hipsparse/client.cpp)
target_compile_definitions(test_cusparse_legacy PRIVATE DISABLE_CUSPARSE_DEPRECATED)
add_dependencies(test_cusparse_legacy cuda_mock)
set_property(TEST cusparse_legacy.cpu APPEND PROPERTY ENVIRONMENT "${preload}")

list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_headers)
add_test(NAME cusparse_legacy.exports COMMAND "${PROJECT_SOURCE_DIR}/tests/support/exports_test.sh"
         $<TARGET_FILE:gossamer_cusparse_legacy> 209 gossamer/cusparse_legacy.h
         "${CMAKE_C_COMPILER}" "-I${PROJECT_SOURCE_DIR}/include" ${cuda_headers})

foreach(case cpu cuda without_usable_gpu)
  add_test(NAME cusparse_legacy.example.${case} COMMAND example_cuda10_products)
endforeach()
set_tests_properties(cusparse_legacy.example.cpu cusparse_legacy.example.cuda PROPERTIES PASS_REGULAR_EXPRESSION
                     "^C has 5 entries, and C X is\n +97 +232\n +42 +105\n +265 +634\n$")
set_tests_properties(cusparse_legacy.example.cpu PROPERTIES ENVIRONMENT "GOSSAMER_BACKEND=cpu;${preload}")
set_tests_properties(cusparse_legacy.example.cuda PROPERTIES ENVIRONMENT GOSSAMER_BACKEND=cuda
                     SKIP_REGULAR_EXPRESSION "^cudaMalloc")
set_tests_properties(cusparse_legacy.example.without_usable_gpu PROPERTIES
  ENVIRONMENT "GOSSAMER_BACKEND=;CUDA_VISIBLE_DEVICES=-1;${preload}"
  PASS_REGULAR_EXPRESSION "compute capability 8.0.*cusparseDcsrgemm2_bufferSizeExt.* status 4\n")
