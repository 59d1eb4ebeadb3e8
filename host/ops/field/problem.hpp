#pragma once

#include <array>
#include <vector>

#include "host/core/dtype.hpp"
#include "host/core/loops.hpp"
#include "host/core/operation.hpp"
#include "host/ops/field/table_set.hpp"
#include "warpnest/field.hpp"

namespace warpnest::ops::field {

const core::operation& operation();

using kernels::column_axis;
using kernels::layer_axis;
using kernels::row_axis;
/// A number for each axis.
using triple = std::array<index_t, 3>;

using core::counter_of;

/// The canonical form: the axes are in the order of h's strides, after any of one cell. Only the layers of tables by
/// pair keep their place.
struct form {
  dtype type;
  std::array<int, 3> given_axis;
  triple cells;
  kernels::table_symmetry symmetry;
  bool scaled;
  std::vector<triple> strides;  ///< Of each operand: m, any scale, and h.

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int components() const { return symmetry.components(); }
  [[nodiscard]] index_t count() const { return std::ranges::min(cells) == 0 ? 0 : cells[0] * cells[1] * cells[2]; }
  /// Of m, the scale and h.
  [[nodiscard]] double array_bytes() const;
  [[nodiscard]] double table_bytes() const;
  /// The multiply-adds of the direct sum.
  [[nodiscard]] double terms() const;
  /// Starts the key of an array that is derived from the tables for this grid.
  [[nodiscard]] std::string grid_key() const;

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
    return {arrays<T>(args), tables<T>(*static_cast<const core::constant_data*>(args.closure)), counter_of(cells)};
  }
};

class problem final : public core::problem {
 public:
  /// Throws if the layouts do not make a grid with as many components as the tables have.
  problem(dtype type, const kernels::table_symmetry& symmetry, const field_problem& layouts);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return kernels::widest_access; }
  [[nodiscard]] std::shared_ptr<const void> sample_constants(const context& where) const override;
  [[nodiscard]] std::vector<std::shared_ptr<const void>> constants_of(const core::call& args) const override {
    return {static_cast<const core::constant_data*>(args.closure)->shared_from_this()};
  }
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const form& canonical() const { return form_; }
  /// The same with the caller's axes.
  [[nodiscard]] const form& as_given() const { return given_; }
  /// Throws if tables of this problem's symmetry are too small for its grid.
  void check_reach(const table_set& tables) const;

 private:
  form given_;
  form form_;
};

std::shared_ptr<const core::problem> parse(const core::problem_line& line);

}  // namespace warpnest::ops::field
