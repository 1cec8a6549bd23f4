# A wheel's package is an installation prefix with the extension at its top. The component "python" makes it
# one, after the ordinary installation.
option(GOSSAMER_WHEEL_BUNDLE "Copy into a wheel the shared libraries that a bare Linux system lacks" ON)
set(GOSSAMER_WHEEL_LICENSES "" CACHE PATH "A folder with the licences of the libraries that a wheel will hold")
set(component COMPONENT python EXCLUDE_FROM_ALL)

set_target_properties(gossamer_python PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
if(SKBUILD)
  # Where NVIDIA's wheels put NVRTC, for CUDA 13 and 12.
  set_property(TARGET gossamer APPEND PROPERTY
    INSTALL_RPATH "$ORIGIN/../../nvidia/cu13/lib" "$ORIGIN/../../nvidia/cuda_nvrtc/lib")
endif()
install(TARGETS gossamer_python LIBRARY DESTINATION . ${component})
if(GOSSAMER_WHEEL_LICENSES)
  install(DIRECTORY "${GOSSAMER_WHEEL_LICENSES}/" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses" ${component})
  file(GLOB nanobind_license "${NB_DIR}-*.dist-info/licenses/LICENSE")
  install(FILES ${nanobind_license} DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses/nanobind" ${component})
  if(hwy_SOURCE_DIR)
    install(FILES "${hwy_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses/highway" ${component})
  endif()
endif()

install(CODE "set(libdir \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}\")" ${component})
# A wheel cannot hold links. So each library is there once, under the name by which it is loaded, and the name
# that linkers look for is a script that points to it.
install(CODE [[
  file(GLOB names "${libdir}/*.so")
  file(GLOB exports "${libdir}/cmake/gossamer/gossamer-config-*.cmake")
  foreach(name IN LISTS names)
    file(READ_SYMLINK "${name}" loaded)
    file(READ_SYMLINK "${libdir}/${loaded}" real)
    file(RENAME "${libdir}/${real}" "${libdir}/${loaded}")
    file(REMOVE "${name}")
    file(WRITE "${name}" "INPUT(${loaded})\n")
    foreach(export IN LISTS exports)
      file(READ "${export}" text)
      string(REPLACE "${real}" "${loaded}" text "${text}")
      file(WRITE "${export}" "${text}")
    endforeach()
  endforeach()
]] ${component})

if(GOSSAMER_WHEEL_BUNDLE)
  install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES "$<TARGET_FILE:gossamer>" RESOLVED_DEPENDENCIES_VAR libraries
         PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
    foreach(library IN LISTS libraries)
      cmake_path(GET library FILENAME name)
      file(REAL_PATH "${library}" contents)
      file(INSTALL "${contents}" DESTINATION "${libdir}" RENAME "${name}")
    endforeach()
  ]] ${component})
endif()
