#pragma once

#include <cstdint>

#include <mpi.h>

#include <halostep/core/device.hpp>

namespace halostep {

enum class DeviceChoice : std::uint8_t {
  automatic,  ///< GPUs if every rank has one, otherwise CPUs
  cpu,
  cuda,
};

/// Makes this rank's GPU current, if the launcher tells the rank's place on its host.
/// A CUDA-aware MPI needs that before MPI_Init. Does nothing without a usable GPU.
void select_gpu_before_mpi();

/// Gives each rank a GPU in turn, and its share of the cores that it may run on, unless
/// OMP_NUM_THREADS is set. Collective.
Device choose_device(MPI_Comm communicator, DeviceChoice choice = DeviceChoice::automatic);

}  // namespace halostep
