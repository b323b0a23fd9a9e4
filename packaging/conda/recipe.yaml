# For rattler-build: packaging/build conda
package:
  name: stage
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  script:
    - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DBUILD_TESTING=OFF
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.22
    - ninja
    - pkg-config
  host:
    - cli11
    - fmt
    - libarchive
    - libcurl
    - libssh
    - libutf8proc
    - if: linux
      then: mimalloc
    - nlohmann_json
    - openssl
    - pugixml
    - spdlog >=1.15
    - tomlplusplus
    - xxhash
    - zlib
    - zstd

tests:
  - script:
      - stage --version
      - mkdir data && echo sample > data/file
      - XDG_STATE_HOME="$PWD/state" stage push data copy
      - cmp data/file copy/file
  - package_contents:
      files:
        - share/man/man1/stage.1
        - share/bash-completion/completions/stage

about:
  summary: Moves research data to and from clusters, and backs it up
  license: MIT
  license_file: LICENSE
