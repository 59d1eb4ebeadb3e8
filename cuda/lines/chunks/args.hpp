/// The tables, arguments and constants of the kernels for lines that are too long or too wide for `lines_segments`.
///
/// A line is a tree. Its leaves are segments of `chunk_rows` rows, `chunk_fan` of which make a chunk, as many chunks
/// make a node of the next level, and so on. With f the state of the forward substitution and g that of the backward
/// one, the rows of any node pass on
///
///   f' = F + T f        g' = G + M f + Tᵀ g
///
/// where T and M depend only on the operator, and F and G are what the node passes on when f and g are 0.
#pragma once

#include "cuda/lines/args.hpp"

namespace warpnest::kernels {

inline constexpr int chunk_rows = 32, chunk_fan = 8, most_chunked_width = 16;
/// `lines_segments` is far ahead on shorter lines, so they get no table of chunks unless their band is too wide for it.
inline constexpr int least_chunked_length = 4096;

/// The layout of an operator's table: its rows chunk by chunk, E, and then T and M for each node, level by level.
struct chunked_structure : line_structure {
  [[nodiscard]] WARPNEST_HD constexpr bool is_chunked() const {
    return (!is_banded() || length >= least_chunked_length) && length > 0 && width <= most_chunked_width &&
           border <= most_border && edge <= most_edge;
  }
  [[nodiscard]] WARPNEST_HD constexpr int segments() const { return lesser(chunk_fan, ceil_div(length, chunk_rows)); }
  /// Level 0 has the segments, and level 1 the chunks.
  [[nodiscard]] WARPNEST_HD constexpr int nodes(int level) const {
    return level == 0 ? nodes(1) * segments()
                      : ceil_div(level == 1 ? ceil_div(length, chunk_rows) : nodes(level - 1), chunk_fan);
  }
  /// A row has its entries of L, then 1 / D, and then its entries of Z. A chunk's segments are the fastest, so that
  /// their threads read adjacent numbers.
  [[nodiscard]] WARPNEST_HD constexpr index_t entry_at(int row, int column) const {
    const index_t chunk = row / (segments() * chunk_rows);
    return ((chunk * (width + 1 + border) + column) * chunk_rows + row % chunk_rows) * segments() +
           row / chunk_rows % segments();
  }
  [[nodiscard]] WARPNEST_HD constexpr index_t mixing_at() const {
    return index_t{nodes(0)} * chunk_rows * (width + 1 + border);
  }
  /// Where the maps of a level start. Those of the root, which is the first level of one node, are not stored.
  [[nodiscard]] WARPNEST_HD constexpr index_t maps_at(int level) const {
    return level == 0 ? mixing_at() + index_t{edge_rows()} * edge_rows()
                      : maps_at(level - 1) + index_t{2} * width * width * nodes(level - 1);
  }
  [[nodiscard]] WARPNEST_HD constexpr int root_level() const {
    int level = 1;
    while (nodes(level) > 1) ++level;
    return level;
  }
  [[nodiscard]] WARPNEST_HD constexpr index_t size() const { return maps_at(root_level()); }
};

template <class T>
struct chunk_args {
  lines_args<T> lines;
  divisor line_count;
  const T* tables;
  index_t table_size;
  /// The level that this launch walks: where its maps start in a table, and its nodes in a line.
  index_t maps_at;
  int nodes;
  /// For each node of that level and of the next, F, G and its part of Zᵀ x, with the lines fastest. The way down
  /// replaces them with f, g and the whole of Zᵀ x. `parents` is null if the next level is the root.
  T *children, *parents;
  T* edges;  ///< Each line's edge rows, with the lines fastest.
  index_t mixing_at;
};

struct chunk_shape {
  int width, border, edge;
  int segments;    ///< Of a chunk.
  int chunks;      ///< Of a block. They belong to adjacent lines or, where the lines are few, follow each other.
  int staged;      ///< Whether rows pass through shared memory, as those along the contiguous axis should.
  int goes_down;   ///< Whether it finds f and g and goes on with them, or only F and G of the next level.
  int min_blocks;  ///< The blocks that an SM must hold, which caps the registers.
  /// Whether a block's chunks are all at one place along lines of one operator, and so share a part of its table.
  int shares_table;

  [[nodiscard]] WARPNEST_HD constexpr int threads() const { return round_up(chunks * segments, warp_lanes); }
  [[nodiscard]] WARPNEST_HD constexpr int numbers_in_node() const { return 2 * width + border; }
  /// A chunk's part of the table: its rows, and its segments' maps.
  [[nodiscard]] WARPNEST_HD constexpr int entries() const { return (width + 1 + border) * chunk_rows * segments; }
  [[nodiscard]] WARPNEST_HD constexpr int maps() const { return 2 * width * width * segments; }

  /// Shared memory has each segment's two states and border sums, then its staged rows, and then the shared table. The
  /// pitches between segments and between chunks are odd.
  [[nodiscard]] WARPNEST_HD constexpr int state_pitch() const { return numbers_in_node() | 1; }
  [[nodiscard]] WARPNEST_HD constexpr int states_of_chunk() const { return segments * state_pitch() | 1; }
  [[nodiscard]] WARPNEST_HD constexpr int rows_of_chunk() const { return segments * (chunk_rows + 1) | 1; }
  [[nodiscard]] WARPNEST_HD constexpr int rows_at() const { return ceil_div(threads(), segments) * states_of_chunk(); }
  [[nodiscard]] WARPNEST_HD constexpr int table_at() const {
    return rows_at() + (staged != 0 ? chunks * rows_of_chunk() : 0);
  }
  [[nodiscard]] WARPNEST_HD constexpr int shared_numbers() const {
    return table_at() + (shares_table != 0 ? entries() + maps() : 0);
  }
};

inline constexpr int chunk_helper_threads = 32;

}  // namespace warpnest::kernels
