include(FetchContent)

# Takes the system's package, or else downloads the pinned release and builds it with OPTIONS (NAME=VALUE).
macro(gossamer_dependency package)
  cmake_parse_arguments(dependency "" "VERSION;REPOSITORY;TAG" "OPTIONS" ${ARGN})
  find_package(${package} ${dependency_VERSION} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} is not installed: downloading ${dependency_TAG}")
    foreach(setting IN LISTS dependency_OPTIONS)
      string(REPLACE "=" ";" setting "${setting}")
      set(${setting} CACHE INTERNAL "")
    endforeach()
    FetchContent_Declare(${package} GIT_REPOSITORY "https://github.com/${dependency_REPOSITORY}"
                         GIT_TAG ${dependency_TAG})
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)

# The shared libarchive loads libxml2 and ICU, 35 MB that a wheel would have to carry and that may clash with a
# process's own copies. Of the static one, the linker keeps only the formats that are used.
find_package(LibArchive 3.6 REQUIRED)
find_library(GOSSAMER_LIBARCHIVE_A libarchive.a)
include(CMakeDependentOption)
cmake_dependent_option(GOSSAMER_STATIC_LIBARCHIVE "Link libarchive statically" ON GOSSAMER_LIBARCHIVE_A OFF)
add_library(gossamer_libarchive INTERFACE)
# libarchive writes zstd without a checksum, so the writer calls libzstd itself.
find_path(GOSSAMER_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
target_include_directories(gossamer_libarchive SYSTEM INTERFACE ${LibArchive_INCLUDE_DIRS} ${GOSSAMER_ZSTD_INCLUDE_DIR})
if(GOSSAMER_STATIC_LIBARCHIVE)
  set(GOSSAMER_LIBARCHIVE_NEEDS -l:liblzma.a -l:libzstd.a -l:liblz4.a bz2 nettle
      CACHE STRING "What the static libarchive was built with. The default suits Debian's.")
  target_link_libraries(gossamer_libarchive
    INTERFACE "${GOSSAMER_LIBARCHIVE_A}" ${GOSSAMER_LIBARCHIVE_NEEDS} ZLIB::ZLIB)
  target_link_options(gossamer_libarchive INTERFACE LINKER:--gc-sections)
else()
  find_library(GOSSAMER_ZSTD_LIBRARY zstd REQUIRED)
  target_link_libraries(gossamer_libarchive INTERFACE ${LibArchive_LIBRARIES} ${GOSSAMER_ZSTD_LIBRARY})
endif()

gossamer_dependency(fmt VERSION 8 REPOSITORY fmtlib/fmt TAG 10.2.1 OPTIONS FMT_INSTALL=OFF)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Without this, <fmt/core.h> no longer declares fmt::format.
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
gossamer_dependency(hwy VERSION 1.0.3 REPOSITORY google/highway TAG 1.2.0
  OPTIONS HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF HWY_ENABLE_TESTS=OFF)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()
