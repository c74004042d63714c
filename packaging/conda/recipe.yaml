schema_version: 1

package:
  name: tutti
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script: build.sh
  dynamic_linking:
    rpaths: [lib/]

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
    - patchelf
    - python >=3.10
  host:
    - cli11
    - fmt 9.*
    - libfabric 1.* # Its headers serve for later versions too.
    - elfutils
    - libhwloc
    - libiconv
    - nlohmann_json
  ignore_run_exports:
    from_package: [fmt, libfabric] # One is built in, and the other is loaded only when used.

tests:
  - script:
      - mpicc examples/heat.c -o heat -lm
      - mpiexec -n 4 ./heat
      - tutti doctor ./heat
    files:
      source: [examples/heat.c]
    requirements:
      run: [gcc]

about:
  summary: MPI and OpenSHMEM library and launcher that also runs other MPIs' binaries
  license: BSD-3-Clause
  license_file: LICENSE
