#pragma once
// The second hot loop of the fast method: the translation from multipoles to local expansions
// (M2L). For each cell of targets, it computes
//
//   L_n += sum over the cells of its list, and over |m| <= p - |n|, of D_(n+m) M_m
//
// in the notation of terms.hpp. The lanes of a warp or of a vector each take one cell of the list.
// The low orders are unrolled, so that all coefficients stay in registers, and the others follow
// the tables of a TermView.

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/nbody/fmm/expansions.hpp>
#include <halostep/nbody/fmm/lists.hpp>
#include <halostep/nbody/kernel.hpp>

namespace halostep::nbody {

inline constexpr int min_order = 5;
/// Orders up to this use all their terms, even for a harmonic kernel, and are unrolled.
constexpr int max_full_order(bool is_gpu, Precision precision) {
  return is_gpu && precision == Precision::float32 ? 6 : 5;
}
/// A GPU in single precision has only unrolled orders, which for a harmonic kernel go up to this.
inline constexpr int max_single_gpu_order = 8;

struct FarField {
  ScaledKernel kernel;
  TermView terms;
  const Cell* targets;
  Range cells;
  InteractionLists far;
  Expansions multipoles;
  Expansions locals;
  bool is_vector_only;  ///< whether L_0 may be left out
  bool omits_constant;  ///< whether D_0 M_0 is left to add_constants

  [[nodiscard]] HALOSTEP_HOST_DEVICE bool neglects_softening() const {
    return terms.is_harmonic && kernel.squared_softening > 0;
  }
};

/// Adds D_0 M_0 of the Coulomb form in double precision. In a periodic box that is not neutral,
/// these terms are thousands of times the potential. On a GPU the work is queued.
void add_constants(const Device& device, const FarField& job);

/// On a GPU the work is queued.
void translate_on_gpu(const Device& device, const FarField& job);
void translate_on_cpu(int threads, const FarField& job);

inline void translate(const Device& device, const FarField& job) {
  if (job.cells.count == 0) return;
  if (job.omits_constant) add_constants(device, job);
  if constexpr (gpu::built) {
    if (device.is_gpu()) return translate_on_gpu(device, job);
  }
  translate_on_cpu(device.threads(), job);
}

}  // namespace halostep::nbody
