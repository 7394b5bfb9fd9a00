#pragma once
// What the solver's GPU sweep is compared with. Each gives the seconds of one Jacobi sweep over a
// cube, with the source an array and the obstacle constant.

#include <halostep/core/device.hpp>

namespace halostep::bench {

/// A product kernel, an update kernel, and cuBLAS's copy, axpy and nrm2.
double textbook_sweep_seconds(const Device& device, int nodes);

/// One fused kernel with one sweep a pass over memory, and no convergence check.
double single_sweep_seconds(const Device& device, int nodes);

}  // namespace halostep::bench
