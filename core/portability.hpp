#pragma once

/// Marks a function or lambda that runs on both the CPU and the GPU.
#ifdef __CUDACC__
#define HALOSTEP_HOST_DEVICE __host__ __device__
#else
#define HALOSTEP_HOST_DEVICE
#endif
