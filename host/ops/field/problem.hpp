#pragma once

#include <array>
#include <vector>

#include "host/arrays/loops.hpp"
#include "host/ops/field/table_set.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/field.hpp"

namespace warpnest::ops::field {

using kernels::column_axis;
using kernels::layer_axis;
using kernels::row_axis;
/// A number for each axis.
using triple = std::array<index_t, 3>;

using core::counter_of;

/// The canonical form. Axes of one cell come first, and the rest are sorted by h's strides, slowest first. With tables
/// for each pair of layers, the layer axis stays first. The samples of a batch are outside all three.
struct form {
  dtype type;
  std::array<int, 3> given_axis;
  triple cells;
  kernels::table_symmetry symmetry;
  bool scaled;
  std::vector<triple> strides;  ///< Of each operand: m, any scale, and h.
  index_t samples = 1;
  std::vector<index_t> sample_stride;  ///< Of each operand.

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int components() const { return symmetry.components(); }
  [[nodiscard]] bool is_batch() const { return samples > 1; }
  /// The cells of one sample, or 0 if there are no samples.
  [[nodiscard]] index_t count() const {
    return samples == 0 || std::ranges::min(cells) == 0 ? 0 : cells[0] * cells[1] * cells[2];
  }
  /// The total size of m, the scale and h, over all samples.
  [[nodiscard]] double array_bytes() const;
  [[nodiscard]] double table_bytes() const;
  /// The prefix of the cache key of an array that is derived from the tables for this grid.
  [[nodiscard]] std::string grid_key() const;

  /// The problem of one sample, and its call.
  [[nodiscard]] form one_sample() const;
  [[nodiscard]] core::call sample_of(core::call args, index_t sample) const;
  [[nodiscard]] kernels::sample_strides sample_strides() const;
  /// The samples as padded grids that are `stride` apart.
  [[nodiscard]] kernels::padded_samples padded_samples(index_t stride) const;

  template <class T>
  [[nodiscard]] kernels::field_arrays<T> arrays(const core::call& args) const {
    kernels::field_arrays<T> g{.alpha = core::typed<T>(args.alpha), .beta = core::typed<T>(args.beta)};
    std::size_t next = 0;
    const auto take = [&]<class U>(kernels::strided<U>& array) {
      array = {static_cast<U*>(args.data[next]), {strides[next][0], strides[next][1], strides[next][2]}};
      ++next;
    };
    std::for_each_n(g.m, components(), take);
    if (scaled) take(g.scale);
    std::for_each_n(g.h, components(), take);
    return g;
  }

  template <class T>
  [[nodiscard]] kernels::table_view<T> tables(const core::constant_data& data) const {
    const auto& set = static_cast<const table_set&>(data);
    const triple stride{set.extent[2] * set.extent[3], set.extent[3], 1};
    const index_t target_stride = set.extent[1] * stride[0];
    return {static_cast<const T*>(set.values()),
            set.extent[0] * target_stride,
            target_stride,
            {stride[given_axis[0]], stride[given_axis[1]], stride[given_axis[2]]},
            {cells[0], cells[1], cells[2]},
            symmetry};
  }

  template <class T>
  [[nodiscard]] kernels::field_args<T> bind(const core::call& args) const {
    return {arrays<T>(args), tables<T>(args.constant<table_set>()), counter_of(cells)};
  }
};

class problem final : public core::problem_with<form> {
 public:
  /// Throws unless m and h have as many components as the tables, and a scale fits them.
  problem(core::specification given, const kernels::table_symmetry& symmetry);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] std::vector<core::constant_use> sample_constants(const context& ctx) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
  /// The form with the axes in the caller's order.
  [[nodiscard]] const form& as_given() const { return as_given_; }
  /// Throws if tables of this problem's symmetry are too small for its grid.
  void check_reach(const table_set& tables) const;

 private:
  form as_given_;
};

}  // namespace warpnest::ops::field
