/// The arguments and constants of the kernels that solve a banded system on each line of a grid.
#pragma once

#include "cuda/common/loop_counter.hpp"
#include "cuda/common/numbers.hpp"
#include "cuda/common/status.hpp"
#include "cuda/common/strided_line.hpp"

namespace warpnest::kernels {

inline constexpr int most_off_diagonals = 8;  ///< On each side.
inline constexpr int most_diagonals = 2 * most_off_diagonals + 1;
/// The most axes across the lines, once those that continue each other are merged.
inline constexpr int across_loops = nest_loops - 1;

/// Which entries a matrix has. Row i has those of the columns from `i - lower` to `i + upper`.
struct band_pattern {
  int lower, upper;
  int periodic;  ///< Whether those columns wrap round the ends of the line.

  [[nodiscard]] WARPNEST_HD constexpr int diagonals() const { return lower + upper + 1; }
  [[nodiscard]] WARPNEST_HD constexpr int width() const { return greater(1, greater(lower, upper)); }

  /// A periodic line is eliminated from both ends in turn, in the order 0, n - 1, 1, n - 2 and so on. In that order its
  /// matrix is an ordinary band of twice the width, so row pivots keep it as stable as any other.
  [[nodiscard]] WARPNEST_HD constexpr int point_at(int step, int length) const {
    return periodic == 0 ? step : step % 2 == 0 ? step / 2 : length - 1 - step / 2;
  }
  [[nodiscard]] WARPNEST_HD constexpr int step_of(int point, int length) const {
    return periodic == 0 ? point : point < length - point ? 2 * point : 2 * (length - point) - 1;
  }
  /// The entries left of the diagonal in that order, and the entries in a row of U once rows have been exchanged.
  [[nodiscard]] WARPNEST_HD constexpr int below() const { return periodic != 0 ? 2 * width() : lower; }
  [[nodiscard]] WARPNEST_HD constexpr int row_of_u() const { return periodic != 0 ? 4 * width() + 1 : diagonals(); }

  /// With one entry below the diagonal, `banded_pivots` stores the state of its elimination once in this many rows, and
  /// recomputes U from there. 0 for other bands, whose U it stores.
  [[nodiscard]] WARPNEST_HD constexpr int checkpoint_rows(int element_bytes) const {
    return below() != 1 || row_of_u() > 3 ? 0 : element_bytes > 8 ? 4 : 8;
  }

  /// The column of an entry of this diagonal, counted from the lowest, or -1 if that is outside the matrix.
  [[nodiscard]] WARPNEST_HD constexpr int column_of(int row, int diagonal, int length) const {
    int column = row + diagonal - lower;
    if (periodic == 0) return column >= 0 && column < length ? column : -1;
    while (column < 0) column += length;
    while (column >= length) column -= length;
    return column;
  }
};

/// Sums a row, from its lowest entry on, with the diagonal last. If every row of a matrix gives 0, as in diffusion with
/// Neumann or periodic ends, the matrix is singular to working precision. Rounding often hides that from the pivots.
template <class T>
struct row_sum {
  T diagonal{}, others{};

  WARPNEST_HD void add(T entry, bool is_diagonal) {
    if (is_diagonal) diagonal = entry;
    if (!is_diagonal) others += entry;
  }
  [[nodiscard]] WARPNEST_HD bool is_zero() const { return diagonal + others == T{}; }
};

template <class T>
struct grid_array {
  T* data;
  index_t along;
  index_t across[across_loops];  ///< The fastest first.
};

/// Numbers the lines of a grid.
struct line_counter : loop_counter<across_loops> {
  template <class T>
  [[nodiscard]] WARPNEST_HD strided_line<T> of(const grid_array<T>& array, index_t line, int known_loops = 0) const {
    return {array.data + offset(line, array.across, known_loops), array.along};
  }
};

/// How `banded_segments` cuts the lines of one launch.
struct banded_cuts {
  int tiles;     ///< The blocks across the lines.
  int copies;    ///< Tiles that lie `tiles / copies` apart have the same matrices, and so they run together.
  int chunks;    ///< The blocks along a line.
  int complete;  ///< How many of a line's segments have all their rows. The others follow them, and have one row fewer.
};

template <class T>
struct banded_args {
  grid_array<const T> inputs[most_diagonals + 1];  ///< The diagonals from the lowest, and then b.
  grid_array<T> x;
  grid_array<int> status;  ///< Its data is null if the caller gave none.
  line_counter lines;
  band_pattern band;
  int length;
  unsigned conjugated;  ///< A bit for each input.

  index_t first_line, end_line;  ///< Those of this launch.
  /// For each of them, whether it needs pivots. Null if all are solved with pivots.
  unsigned char* needs_pivots;
  T* factors;   ///< Each pivoting thread's rows of U or checkpoints, with the threads fastest.
  int workers;  ///< The number of those threads.
  T* pieces;    ///< The `piece_tree` of a line's chunks, if it has several.
  banded_cuts cuts;
  part_of<T> least_pivot;  ///< Relative to its row of the matrix. A smaller one may be a zero that rounding hid.

  [[nodiscard]] WARPNEST_HD T read(int input, const T& element) const {
    return conjugate_if((conjugated >> input & 1U) != 0, element);
  }
};

/// The numbers in a `piece` for a band of this width, and those that a `piece_tree` stores for each.
WARPNEST_HD constexpr int numbers_in_piece(int width) { return width * (5 * width + 3) + 1; }
WARPNEST_HD constexpr int numbers_in_node(int width) { return numbers_in_piece(width) + width; }

/// A line that one block holds takes the `whole` pass. A longer one takes the other two, with `banded_join` between.
enum banded_pass : int { whole_pass, summary_pass, final_pass };

struct banded_shape {
  band_pattern band;
  int loops;            ///< Of the `line_counter`.
  int lines, segments;  ///< A block has a thread for each segment of each of its lines.
  int rows;             ///< Of a complete segment.
  int pass;
  int pitch;       ///< Of a line in shared memory, or 0 if threads read and write global memory directly.
  int min_blocks;  ///< The blocks that an SM must hold, which caps the registers.
  int contiguous;  ///< Whether the lines are staged, and have a stride of 1 in every array.

  [[nodiscard]] WARPNEST_HD constexpr int threads() const { return round_up(lines * segments, warp_lanes); }
  /// A staged line has a gap after each row of the banks, so that its segments start in different ones.
  [[nodiscard]] static WARPNEST_HD constexpr int staged_at(int point, int element_bytes) {
    return point + static_cast<int>(static_cast<unsigned>(point) / static_cast<unsigned>(line_bytes / element_bytes));
  }

  /// The threads that copy a staged line: whole warps, or part of one if the line is short.
  [[nodiscard]] WARPNEST_HD constexpr int copiers() const {
    int count = warp_lanes;
    while (count / 2 >= segments * rows) count /= 2;
    return greater(count, threads() / lines / warp_lanes * warp_lanes);
  }

  /// Shared memory starts with a flag for each line. Then come the staged inputs. The solution replaces the first of
  /// them, and the `piece_tree` the others.
  [[nodiscard]] WARPNEST_HD constexpr int numbers_at() const { return round_up(4 * lines, line_bytes); }
  [[nodiscard]] WARPNEST_HD constexpr int shared_bytes(int element_bytes) const {
    const int tree = numbers_in_node(band.width()) * (segments + 1) * lines;
    return numbers_at() + (lines * pitch + greater(band.diagonals() * lines * pitch, tree)) * element_bytes;
  }
};

/// The constants of `banded_pivots` and `banded_join`.
struct banded_helper_shape {
  band_pattern band;
  int loops;
};

inline constexpr int banded_pivot_threads = 64, banded_pivot_blocks = 8, banded_plain_registers = 96,
                     banded_join_threads = 256;

template <class T>
struct banded_instances {
  static instance plain();
  /// Takes `banded_args` and whether the samples are to need pivots. Makes random diagonals well conditioned.
  static instance samples();
  /// Takes `banded_args`, a multiple of epsilon, and the address of a count of wrong rows.
  static instance check();
};

}  // namespace warpnest::kernels
