// The stages, for a GPU's numbers and for the CPU's vectors. Whoever includes this has
// multiply_add, multiply_subtract and plus_twice in scope, and defines HALOSTEP_STAGE as the
// attributes that a function needs.

/// The halves of Sobel's two filters that run along a row.
template <class V>
struct Along {
  V slope, smooth;
};

template <class V>
HALOSTEP_STAGE Along<V> along(V left, V centre, V right) {
  return {right - left, plus_twice(left + right, centre)};
}

/// The products of a gradient's components, or sums of them.
template <class V>
struct Tensor {
  V xx, xy, yy;
};

template <class V>
HALOSTEP_STAGE Tensor<V> plus(const Tensor<V>& a, const Tensor<V>& b) {
  return {a.xx + b.xx, a.xy + b.xy, a.yy + b.yy};
}

template <class V>
HALOSTEP_STAGE Tensor<V> products(const Along<V>& above, const Along<V>& here,
                                  const Along<V>& below) {
  const V x = plus_twice(above.slope + below.slope, here.slope);
  const V y = below.smooth - above.smooth;
  return {x * x, x * y, y * y};
}

/// What the window keeps as it moves down a column.
template <class V>
struct Trail {
  Tensor<V> last, last_two;
};

/// Takes in a row's products, and gives the window's sum down the column for the row before.
template <Window window, class V>
HALOSTEP_STAGE Tensor<V> sum_down(Trail<V>& trail, const Tensor<V>& next) {
  const Tensor<V> two = plus(trail.last, next);
  const Tensor<V> sum = plus(trail.last_two, window == Window::box ? next : two);
  trail.last = next;
  trail.last_two = two;
  return sum;
}

template <Window window, class V>
HALOSTEP_STAGE Tensor<V> sum_along(const Tensor<V>& left, const Tensor<V>& centre,
                                   const Tensor<V>& right) {
  const Tensor<V> sides = plus(left, right);
  if constexpr (window == Window::box) return plus(sides, centre);
  return {plus_twice(sides.xx, centre.xx), plus_twice(sides.xy, centre.xy),
          plus_twice(sides.yy, centre.yy)};
}

template <class V>
HALOSTEP_STAGE V response_of(const Tensor<V>& sums, V k, V scale) {
  const V trace = sums.xx + sums.yy;
  const V penalty = multiply_add(k * trace, trace, sums.xy * sums.xy);
  return scale * multiply_subtract(sums.xx, sums.yy, penalty);
}
