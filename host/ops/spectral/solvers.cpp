/// What the specialised solvers share.
#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {

bool has_int_offsets(const strides& field, int most_points) {
  return std::max({std::abs(field[1]), std::abs(field[2]), std::abs(field[3])}) <=
         std::numeric_limits<int>::max() / (4 * most_points);
}

bool fits_shape(const form& f, int most_points) {
  return f.elements > 0 && std::max(f.n, f.q) <= most_points &&
         std::ranges::all_of(f.fields, [&](const strides& s) { return has_int_offsets(s, most_points); });
}

kernels::operator_shape operator_shape_of(const form& f) {
  kernels::operator_shape shape{static_cast<int>(f.op), f.n, f.q, f.mass ? 1 : 0, f.may_interleave() ? 1 : 0};
  std::ranges::transform(f.fields, shape.field, [](const strides& s) {
    return kernels::field_shape{static_cast<int>(s[1]), static_cast<int>(s[2]), static_cast<int>(s[3])};
  });
  return shape;
}

core::recipe shaped_launch(const form& f, core::specialisation kernel, int threads, int shared_bytes, index_t blocks) {
  const core::launch_spec spec{std::move(kernel), threads, shared_bytes, blocks, false, {}, f.bytes(), true};
  return core::real_types::dispatch(f.type, [&]<class T>(T) { return core::single_launch<T>(f, spec); });
}

double field_cycles(const form& f, double contiguous) {
  double cycles = 0;
  for (const strides& stride : f.fields) {
    const double spread = f.may_interleave() && stride == f.fields[1]
                              ? 3
                              : std::clamp(std::abs(static_cast<double>(stride[3])), 1.0, 16.0);
    cycles += spread * contiguous;
  }
  return cycles;
}

}  // namespace warpnest::ops::spectral
