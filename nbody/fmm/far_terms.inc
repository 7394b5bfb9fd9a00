// The arithmetic of far_field.hpp, for a GPU's scalars and the CPU's vectors.
//
// Lengths are measured in units of r = sqrt(|a - b|^2 + softening^2), so that no power overflows.
// The recurrence of terms.hpp starts from G_j = r^(2j) (1/r d/dr)^j g. With x = decay r,
//
//   g = exp(-x) / r:   G_1 = -(1 + x) g,   G_j = -(2j - 1) G_(j-1) + x^2 G_(j-2)
//   g = exp(-x):       G_1 = -x g,         G_j = -(2j - 3) G_(j-1) + x^2 G_(j-2)
//
// which is the recurrence of the Bessel polynomials.
//
// The including file must have the functions of pair_math and `constant<V>(value)` in scope, and
// define HALOSTEP_PAIR_FUNCTION as the attributes of an inline function on its device.

/// What a translation needs to know of its two cells, up to the order `Limit`.
template <class V, int Limit>
struct Separation {
  std::array<V, 3> direction;
  std::array<V, Limit + 1> radial;  ///< G_j
  /// The factor for each degree that converts stored multipoles to units of r.
  std::array<V, Limit + 1> source_scale;
  /// The factor that converts the local expansion from those to its stored form.
  std::array<V, Limit + 1> target_scale;
  V laplacian;  ///< of a softened 1 / r, in units of r

  HALOSTEP_PAIR_FUNCTION void measure(const FarField& job, int order,
                                      const std::array<V, 3>& offset, V source_radius,
                                      V target_radius) {
    const ScaledKernel& kernel = job.kernel;
    const V one = constant<V>(1);
    V squared = constant<V>(kernel.squared_softening);
    for (int axis = 0; axis < 3; ++axis)
      squared = multiply_add(offset[axis], offset[axis], squared);
    const V inverse = inverse_sqrt(squared);
    for (int axis = 0; axis < 3; ++axis) direction[axis] = offset[axis] * inverse;

    const bool is_exponential = kernel.form == KernelForm::exponential;
    const bool is_dipole = kernel.form == KernelForm::dipole;
    const V minus_x = constant<V>(-kernel.decay) * (squared * inverse);
    const V decayed = kernel.decay > 0 ? exponential(minus_x) : one;
    radial[0] = is_exponential ? decayed : decayed * inverse;
    radial[1] = radial[0] * (is_exponential ? minus_x : minus_x - one);
    source_scale[0] = one;
    source_scale[1] = is_dipole ? inverse : source_radius * inverse;
    target_scale[0] = one;
    target_scale[1] = inverse;
    V odd = constant<V>(is_exponential ? -1 : -3);
    HALOSTEP_GPU_UNROLL
    for (int j = 2; j <= order; ++j) {
      radial[j] = multiply_add(odd, radial[j - 1], minus_x * minus_x * radial[j - 2]);
      odd = odd - constant<V>(2);
      source_scale[j] = source_scale[j - 1] * (source_radius * inverse);
      target_scale[j] = target_scale[j - 1] * (target_radius * inverse);
    }
    laplacian = constant<V>(-3 * kernel.squared_softening) * inverse * inverse * radial[0];
    if (job.omits_constant) radial[0] = constant<V>(0);  // which becomes D_0 and nothing else
  }
};

/// The main isotropic terms that are lost if a softened 1 / r is treated as harmonic. They have one
/// sign, and would add up in a uniform medium. The kernel's Laplacian is Q = -3 softening^2 / r^5,
/// whose Laplacian is about 20 Q / r^2. Folding leaves the multipole M_zz in place, and it stands
/// for a third of the second moments' trace. The local expansion u then lacks
///
///   u:  Q M_zz,     laplacian(u):  Q M_0 + 20 Q M_zz / r^2,     laplacian^2(u):  20 Q M_0 / r^2.
template <class V>
struct SofteningTerms {
  std::array<V, 4> sums;

  HALOSTEP_PAIR_FUNCTION SofteningTerms() {
    for (V& sum : sums) sum = constant<V>(0);
  }

  /// The multipoles are in units of r.
  template <int Limit>
  HALOSTEP_PAIR_FUNCTION void add(const Separation<V, Limit>& separation, V monopole, V along_z) {
    const V of_monopole = monopole * separation.laplacian;
    const V of_along_z = along_z * separation.laplacian;
    sums[0] = sums[0] + of_along_z;
    sums[1] = multiply_add(of_monopole, separation.target_scale[2], sums[1]);
    sums[2] = multiply_add(of_along_z, separation.target_scale[2], sums[2]);
    sums[3] = multiply_add(of_monopole, separation.target_scale[4], sums[3]);
  }

  /// Takes the sums over a cell's list. A term that is not active gets a derivative of the
  /// Laplacian, from which the downward pass unfolds it.
  HALOSTEP_PAIR_FUNCTION static void store(const Expansions& locals, int cell,
                                           const std::array<double, 4>& totals) {
    constexpr double per_axis = 20.0 / 3;
    locals.add(cell, 0, totals[0]);
    locals.add(cell, index_of({2, 0, 0}), per_axis * totals[2]);
    locals.add(cell, index_of({0, 2, 0}), per_axis * totals[2]);
    locals.add(cell, index_of({0, 0, 2}), totals[1] + 3 * per_axis * totals[2]);
    locals.add(cell, index_of({2, 0, 2}), per_axis * totals[3]);
    locals.add(cell, index_of({0, 2, 2}), per_axis * totals[3]);
    locals.add(cell, index_of({0, 0, 4}), per_axis * totals[3]);
  }
};

/// A translation of a fixed order, unrolled through its templates. `VectorOnly` leaves out L_0.
template <class V, int Order, bool Harmonic, bool VectorOnly = false>
struct UnrolledTranslation {
  static constexpr int count = term_count(Order);
  using Coefficients = std::array<V, count>;
  template <int Count>
  using Indices = std::make_integer_sequence<int, Count>;

  Separation<V, Order> separation;
  Coefficients derivatives;

  /// `multipoles.get<m>()` gives each active multipole. It is asked for them in order.
  template <class Multipoles>
  HALOSTEP_PAIR_FUNCTION void add(Multipoles& multipoles, Coefficients& local) {
    derive_all(Indices<Order + 1>{});
    add_all(multipoles, local, Indices<count>{});
  }

 private:
  template <int... Degree>
  HALOSTEP_PAIR_FUNCTION void derive_all(std::integer_sequence<int, Degree...> /*degrees*/) {
    (derive_up_to<Degree>(Indices<term_count(Degree)>{}), ...);
  }

  /// R^j replaces R^(j+1) in place, from the last term down.
  template <int Degree, int... K>
  HALOSTEP_PAIR_FUNCTION void derive_up_to(std::integer_sequence<int, K...> /*terms*/) {
    (derive<term_count(Degree) - 1 - K>(separation.radial[Order - Degree]), ...);
  }

  template <int K>
  HALOSTEP_PAIR_FUNCTION void derive(V radial) {
    if constexpr (K == 0) {
      derivatives[0] = radial;
    } else if constexpr (needs_derivative(K, Harmonic)) {
      constexpr DerivativeStep step = step_to(exponents_of(K));
      const V along = separation.direction[step.axis];
      const V twice = derivatives[step.twice];
      if constexpr (step.factor == 0) {
        derivatives[K] = along * derivatives[step.once];
      } else {
        derivatives[K] = multiply_add(along, derivatives[step.once],
                                      step.factor == 1 ? twice : constant<V>(step.factor) * twice);
      }
    }
  }

  template <class Multipoles, int... M>
  HALOSTEP_PAIR_FUNCTION void add_all(Multipoles& multipoles, Coefficients& local,
                                      std::integer_sequence<int, M...> /*terms*/) {
    (add_multipole<M>(multipoles, local,
                      Indices<is_active(M, Harmonic) ? term_count(Order - degree_of(M)) : 0>{}),
     ...);
  }

  template <int M, class Multipoles, int... N>
  HALOSTEP_PAIR_FUNCTION void add_multipole(Multipoles& multipoles, Coefficients& local,
                                            std::integer_sequence<int, N...> /*terms*/) {
    if constexpr (sizeof...(N) > 0) {
      V scaled = multipoles.template get<M>();
      if (M > 0) scaled = scaled * std::get<degree_of(M)>(separation.source_scale);
      (add_product<is_active(N, Harmonic), degree_of(N),
                   index_of(exponents_of(M) + exponents_of(N))>(scaled, local[N]),
       ...);
    }
  }

  /// The compiler scales each multipole only once for each degree of n.
  template <bool IsActive, int Degree, int K>
  HALOSTEP_PAIR_FUNCTION void add_product(V multipole, V& sum) {
    if constexpr (IsActive && (Degree > 0 || !VectorOnly)) {
      sum = multiply_add(Degree == 0 ? multipole : multipole * separation.target_scale[Degree],
                         derivatives[K], sum);
    }
  }
};

/// One derivative of a translation that follows the tables. Its values lie `stride` apart.
template <class V>
HALOSTEP_PAIR_FUNCTION V derivative_by(DerivativeStep step, const std::array<V, 3>& direction,
                                       const V* earlier, int stride) {
  return multiply_add(direction[step.axis], earlier[step.once * stride],
                      constant<V>(step.factor) * earlier[step.twice * stride]);
}

/// The sum over m of D_(n+m) M_m for one active term n. Two sums hide the latency of each other.
template <class V>
HALOSTEP_PAIR_FUNCTION V contraction(const TermView& terms, ActiveTerm n, const V* derivatives,
                                     const V* multipoles, int stride) {
  const std::int16_t* steps = terms.sums + n.first_sum;
  const int count = terms.active_up_to[terms.order - n.degree];
  V even = constant<V>(0);
  V odd = even;
  int m = 0;
  for (; m + 1 < count; m += 2) {
    even = multiply_add(derivatives[steps[m] * stride], multipoles[m * stride], even);
    odd = multiply_add(derivatives[steps[m + 1] * stride], multipoles[(m + 1) * stride], odd);
  }
  if (m < count) even = multiply_add(derivatives[steps[m] * stride], multipoles[m * stride], even);
  return even + odd;
}
