/// The constants that each specialised spectral kernel is compiled with. All their members are ints.
#pragma once

#include "cuda/spectral/args.hpp"

namespace warpnest::kernels {

/// A field's strides within an element.
struct field_shape {
  int k, j, i;
};

/// The constants that depend on the problem alone, and not on the kernel.
struct operator_shape {
  int op, n, q, mass;
  int may_interleave;  ///< Whether the factors' strides allow `spectral_args::interleaved`.
  field_shape field[spectral_fields];
};

struct slab_shape {
  operator_shape form;
  int threads;
  int min_blocks;    ///< The blocks that an SM must hold, which caps the registers.
  int elements;      ///< The elements per block.
  int rows;          ///< The values of j that a thread has.
  int plane_groups;  ///< The blocks that share an element, each with some of its planes.
  int gathers;  ///< Whether a gradient is stored through shared memory, since its planes are too short to coalesce.
  /// The shared-memory strides between lines, planes, the cubes of an element, and elements.
  int line_pitch, plane_pitch, cube_pitch, element_pitch;
};

struct pencil_shape {
  operator_shape form;
  int threads, min_blocks;
  int pencils;                  ///< The lines of points that a thread holds at once.
  int passes;                   ///< A Laplacian takes an element's planes in this many groups, one after another.
  int line_pitch, plane_pitch;  ///< In shared memory.
  int matrix_pitch, cubes_at;   ///< Shared memory holds the matrix first, and the cubes from `cubes_at` on.
  int wave;                     ///< The prefetch distance: the blocks resident on the GPU, or 0 for none.
};

struct mma_shape {
  operator_shape form;
  int threads, min_blocks;
  int paired;  ///< A bit for each field that allows 16-byte accesses to two points along i.
  int line_pitch, plane_pitch, cube_pitch;  ///< In shared memory.
  int wave;                                 ///< As in `pencil_shape`.
  int prefetches;                           ///< Whether a warp prefetches its next planes into the L2 cache.
  int one_cube;                             ///< Whether a Laplacian keeps its partial sums in the output.
};

}  // namespace warpnest::kernels
