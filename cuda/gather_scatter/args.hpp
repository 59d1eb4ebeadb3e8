#pragma once

#include "cuda/common/expectation.hpp"
#include "cuda/common/loop_counter.hpp"
#include "warpnest/detail/sums.hpp"
#include "warpnest/gather_scatter.hpp"

namespace warpnest::kernels {

inline constexpr int gather_threads = 256;
inline constexpr int gather_registers = 64;
/// The entries that one thread of `gather_slices` takes. They hold the 8 copies of a vertex in a structured mesh.
inline constexpr int lane_entries = 8;
inline constexpr int slice_entries = lane_entries * gather_threads;
/// A slice has its points in rising order, and then its entries in pairs, with the threads fastest. An entry is a place
/// among those points, with two flags. All but the first of a group go on from the one before.
inline constexpr int slice_words = slice_entries + slice_entries / 2;
inline constexpr int no_point = -1, entry_is_used = slice_entries, entry_goes_on = 2 * slice_entries;
/// Stands for this rank's own value among the slots of a shared point.
inline constexpr int own_term = -1;

struct index_list {
  const int* items;
  index_t count;
};

/// Lists of indices in compressed rows. List `i` is `items[starts[i]]` up to `items[starts[i + 1]]`.
struct index_rows {
  const unsigned* starts;
  const int* items;
  index_t count;
};

/// A group is the local copies of one global point, in rising order.
struct gather_lists {
  index_rows groups;  ///< Those of two or more copies that are not masked, in the order of their first copies.
  index_list masked;
  index_list slices;       ///< The short groups again, in slices.
  index_list long_groups;  ///< The numbers of the others.
  index_rows shared;       ///< The groups that other ranks have too. A masked one is empty.
  index_rows terms;        ///< The slots of each of those, in the order of their ranks.
  index_list slots;        ///< The shared group of each slot.
};

template <class T>
WARPNEST_HD T combined(gather_op op, T x, T y) {
  if (op == gather_op::sum) return static_cast<T>(static_cast<wrapping<T>>(x) + static_cast<wrapping<T>>(y));
  // NOLINTNEXTLINE(misc-redundant-expression): it finds a NaN, in a type that may be an integer.
  return (op == gather_op::min ? y < x : y > x) || y != y ? y : x;
}

/// Its functions define the order in which values combine. They hand each result to `store(output, offset, value)`,
/// where the outputs are the fields, or for packing the message alone.
template <class T>
struct gather_args {
  gather_lists lists;
  detail::gather_stage stage;
  gather_op op;
  int fields;
  T* u[max_gathered_fields];
  T* message;
  index_t slot_stride, field_stride;
  strided_places<1> places;

  /// The pieces of work that are independent of each other.
  [[nodiscard]] WARPNEST_HD index_t items() const {
    if (stage == detail::gather_stage::local) return lists.groups.count + lists.masked.count;
    return stage == detail::gather_stage::pack ? lists.slots.count : lists.shared.count;
  }

  template <class Store>
  WARPNEST_HD void do_item(index_t item, const Store& store) const {
    for (int field = 0; field < fields; ++field) {
      if (stage == detail::gather_stage::pack) {
        store(0, item * slot_stride + field * field_stride, gathered(lists.shared, lists.slots.items[item], field));
      } else if (stage == detail::gather_stage::unpack) {
        if (lists.shared.starts[item] < lists.shared.starts[item + 1])
          scatter(lists.shared, item, field, over_ranks(item, field), store);
      } else if (item < lists.groups.count) {
        scatter(lists.groups, item, field, gathered(lists.groups, item, field), store);
      } else {
        store(field, places.offset(lists.masked.items[item - lists.groups.count]), T{});
      }
    }
  }

  WARPNEST_HD void do_item(index_t item) const {
    do_item(item, [this](int output, index_t offset, T value) {
      (stage == detail::gather_stage::pack ? message : u[output])[offset] = value;
    });
  }

  [[nodiscard]] WARPNEST_HD T gathered(const index_rows& rows, index_t group, int field) const {
    T total{};
    for (unsigned first = rows.starts[group], end = rows.starts[group + 1], i = first; i < end; ++i) {
      const T value = u[field][places.offset(rows.items[i])];
      total = i == first ? value : combined(op, total, value);
    }
    return total;
  }

  /// Every rank combines the same values in the same order, and so gets the same bits.
  [[nodiscard]] WARPNEST_HD T over_ranks(index_t group, int field) const {
    const T own = u[field][places.offset(lists.shared.items[lists.shared.starts[group]])];
    T total{};
    for (unsigned first = lists.terms.starts[group], end = lists.terms.starts[group + 1], i = first; i < end; ++i) {
      const int slot = lists.terms.items[i];
      const T value = slot == own_term ? own : message[slot * slot_stride + field * field_stride];
      total = i == first ? value : combined(op, total, value);
    }
    return total;
  }

  template <class Store>
  WARPNEST_HD void scatter(const index_rows& rows, index_t group, int field, T value, const Store& store) const {
    for (unsigned i = rows.starts[group], end = rows.starts[group + 1]; i < end; ++i)
      store(field, places.offset(rows.items[i]), value);
  }
};

/// Where the expected results of each output go.
struct gather_expectation {
  expectation of[max_gathered_fields];
  index_t points;
};

template <class T>
struct gather_instances {
  static instance plain();
  static instance slices(gather_op op);
  /// These take a `gather_expectation` too. The first expects every point as it is, and the second then the results.
  static instance expected_unchanged();
  static instance expected();
};

}  // namespace warpnest::kernels
