# Everything that halostep needs, without root. docs/installing.md has the commands.
name: halostep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - openmpi
  - hdf5=*=mpi_openmpi*
  - libboost-devel
  - fmt
  - libhwy
  - libjpeg-turbo
  - libpng
  - zlib
  - nlohmann_json
  - petsc=*=real*
  - pip
  - scikit-build-core
  - pybind11
  - mpi4py
  - h5py
  - matplotlib-base
