/// Gather-scatter, or direct stiffness summation: every copy of a point that elements share gets the sum of the copies.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// The most local points in a `global_numbering`. Its messages have the same limit.
inline constexpr index_t max_numbered_points = (index_t{1} << 31) - 1;
/// The most fields in one call.
inline constexpr std::size_t max_gathered_fields = 8;

/// The mask of a `global_numbering`, and the points that it shares with other ranks.
struct numbering_options {
  /// Local points, counted from 0, that become 0, such as those of a Dirichlet boundary. So do their other copies.
  std::vector<std::int64_t> masked{};
  /// Slot `s` of a message is the point of the global number `shared_numbers[s]`, which the rank `shared_ranks[s]` has
  /// too. A number has a slot for each other rank that has it. Two ranks must list their common ones in the same order.
  std::vector<std::int64_t> shared_numbers{};
  std::vector<std::int64_t> shared_ranks{};
  std::int64_t rank = 0;  ///< The caller's own. Every rank combines a point's values in the order of their ranks.
};

/// Says which local points are copies of each other. It is immutable, cheap to copy, and serves fields of any type.
class global_numbering {
 public:
  /// `numbers` is in host memory, and has gslib's global number for each local point. 0 takes no part.
  global_numbering(const context& ctx, const std::int64_t* numbers, index_t points,
                   const numbering_options& options = {});
  global_numbering(const context& ctx, const std::vector<std::int64_t>& numbers, const numbering_options& options = {})
      : global_numbering(ctx, numbers.data(), static_cast<index_t>(numbers.size()), options) {}

  [[nodiscard]] detail::constant_use erased() const { return {data_}; }

 private:
  std::shared_ptr<const core::constant_data> data_;
};

/// How the copies of a point combine. A NaN among them gives NaN.
enum class gather_op { sum, min, max };

/// For `gather_scatter`, `pack_shared` and `unpack_shared`.
struct gather_scatter_options {
  gather_op combine = gather_op::sum;
  stream_ref stream = nullptr;
};

/// The layouts of a `gather_scatter`, a `pack_shared` or an `unpack_shared`.
struct gather_scatter_problem {
  layout u{};  ///< Of each field. Its elements, in row-major order, are the local points.
  std::size_t fields = 1;
  gather_op combine = gather_op::sum;
  layout message{};  ///< For packing and unpacking: (slot, field), or the same elements along one axis.
};

namespace detail {
enum class gather_stage { local, pack, unpack };
const core::operation& gather_scatter_operation(gather_stage stage);

template <class Fields>
request gather_request(gather_stage stage, const global_numbering& numbering, const Fields& u, const any_view& message,
                       gather_op combine) {
  const operand_list arrays = stage == gather_stage::local  ? operand_list(u)
                              : stage == gather_stage::pack ? operand_list(u, message)
                                                            : operand_list(message, u);
  return {gather_scatter_operation(stage), arrays, {combine}, {numbering.erased()}};
}

inline request request_for(gather_stage stage, const global_numbering& numbering, const gather_scatter_problem& p) {
  return gather_request(stage, numbering, std::vector<any_view>(p.fields, p.u), p.message, p.combine);
}

template <class Fields>
void run_gather(const context& ctx, gather_stage stage, const global_numbering& numbering, const Fields& u,
                const any_view& message, const gather_scatter_options& options) {
  run(ctx, gather_request(stage, numbering, u, message, options.combine), {{}, {}, options.stream});
}

template <class T>
using field_list = std::initializer_list<view<T>>;
}  // namespace detail

/// A `gather_scatter` planned once, to run many times.
template <class T>
class gather_scatter_plan : public plan {
 public:
  gather_scatter_plan(const context& ctx, const global_numbering& numbering, const gather_scatter_problem& problem,
                      const plan_options& options = {})
      : plan(ctx, detail::request_for(detail::gather_stage::local, numbering, problem), {dtype_of<T>}, options) {}

  /// Enqueues it, for a list of fields such as `{u}`. They must have the planned layout.
  void operator()(detail::field_list<T> u, const run_options& options = {}) const {
    run(detail::operand_list(u), detail::erased(options));
  }
};

/// The same for `pack_shared`.
template <class T>
class pack_shared_plan : public plan {
 public:
  pack_shared_plan(const context& ctx, const global_numbering& numbering, const gather_scatter_problem& problem,
                   const plan_options& options = {})
      : plan(ctx, detail::request_for(detail::gather_stage::pack, numbering, problem), {dtype_of<T>}, options) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(detail::field_list<const T> u, const view<T>& message, const run_options& options = {}) const {
    run(detail::operand_list(u, message), detail::erased(options));
  }
};

/// The same for `unpack_shared`.
template <class T>
class unpack_shared_plan : public plan {
 public:
  unpack_shared_plan(const context& ctx, const global_numbering& numbering, const gather_scatter_problem& problem,
                     const plan_options& options = {})
      : plan(ctx, detail::request_for(detail::gather_stage::unpack, numbering, problem), {dtype_of<T>}, options) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(const view<const T>& message, detail::field_list<T> u, const run_options& options = {}) const {
    run(detail::operand_list(message, u), detail::erased(options));
  }
};

/// These give every local copy of a point the combination of all its local copies, in place, and set masked points to
/// 0. Other points are not touched. Several fields, such as `{u, v, w}`, must have one layout.
template <class T>
void gather_scatter(const context& ctx, const global_numbering& numbering, std::initializer_list<view<T>> u,
                    const gather_scatter_options& options = {}) {
  static_assert(!std::is_const_v<T>, "an output cannot be a view of const");
  detail::run_gather(ctx, detail::gather_stage::local, numbering, u, {}, options);
}
template <class U>
void gather_scatter(const context& ctx, const global_numbering& numbering, const U& u,
                    const gather_scatter_options& options = {}) {
  detail::run_gather(ctx, detail::gather_stage::local, numbering, detail::output(view(u)), {}, options);
}

/// These write the combination of each shared point's local copies to its slots of a message. They come before
/// `gather_scatter`, and read only the points that other ranks share.
template <class Message>
void pack_shared(const context& ctx, const global_numbering& numbering,
                 std::initializer_list<detail::input_for<Message>> u, const Message& message,
                 const gather_scatter_options& options = {}) {
  detail::run_gather(ctx, detail::gather_stage::pack, numbering, u, detail::output(view(message)), options);
}
template <class U, class Message>
void pack_shared(const context& ctx, const global_numbering& numbering, const U& u, const Message& message,
                 const gather_scatter_options& options = {}) {
  detail::run_gather(ctx, detail::gather_stage::pack, numbering, view(u), detail::output(view(message)), options);
}

/// These combine what the other ranks packed with the result of `gather_scatter`, which comes before them. All copies
/// of a point on all ranks then have the same bits.
template <class Message>
void unpack_shared(const context& ctx, const global_numbering& numbering, const Message& message,
                   std::initializer_list<view<detail::element_of<Message>>> u,
                   const gather_scatter_options& options = {}) {
  detail::run_gather(ctx, detail::gather_stage::unpack, numbering, u, view(message), options);
}
template <class Message, class U>
void unpack_shared(const context& ctx, const global_numbering& numbering, const Message& message, const U& u,
                   const gather_scatter_options& options = {}) {
  detail::run_gather(ctx, detail::gather_stage::unpack, numbering, detail::output(view(u)), view(message), options);
}

}  // namespace warpnest
