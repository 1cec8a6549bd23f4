# Build it with: rattler-build build --recipe packaging/conda
# variants.yaml chooses the releases of Python and CUDA.
package:
  name: gossamer
  version: 0.1.0

source:
  path: ../..

build:
  string: ${{ "cpu" if cuda == "none" else "cuda" ~ cuda }}_py${{ python | version_to_buildstring }}_h${{ hash }}
  script:
    # conda-forge's own CUDAARCHS begins at sm_75, which is too old.
    - >-
      cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DGOSSAMER_CUDA=${{ "OFF" if cuda == "none" else "ON" }} -DCMAKE_CUDA_ARCHITECTURES="80-real;90"
      -DGOSSAMER_STATIC_LIBARCHIVE=OFF -DGOSSAMER_BENCH=OFF -DGOSSAMER_PYTHON=ON -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda
    - cp -rL build-conda/python/gossamer "$SP_DIR"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - if: cuda != "none"
      then: cuda-nvcc ${{ cuda }}.*
  host:
    - python
    - nanobind >=2.12,<4
    - cli11
    - fmt
    - libarchive
    - libgomp
    - libhwy
    - nlohmann_json
    - zlib
    - zstd
    - if: cuda != "none"
      then:
        - cuda-version ${{ cuda }}.0.*
        - cuda-cudart-static
        - cuda-driver-dev
        - cuda-nvrtc-dev
        - libcusparse-dev
  run:
    - python
    - numpy >=1.24

tests:
  - python:
      imports: [gossamer]
      pip_check: false
  - script:
      - gossamer --version
      - gossamer multiply examples/poisson.mtx examples/poisson.mtx
    files:
      source: [examples/poisson.mtx]
  - package_contents:
      include: [gossamer/gossamer.hpp, hipsparse/hipsparse.h]
      lib: [gossamer, hipsparse]

about:
  summary: Sparse linear algebra for NVIDIA GPUs and CPUs
  license: MIT
  license_file: LICENSE
