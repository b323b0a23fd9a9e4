cxx_compiler:
  - if: osx
    then: clangxx
    else: gxx
c_stdlib:
  - if: osx
    then: macosx_deployment_target
    else: sysroot
c_stdlib_version:
  - if: osx
    then: "13.3"
    else: "2.17"
