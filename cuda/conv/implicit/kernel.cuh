#pragma once

#include "cuda/common/bulk_copy.cuh"
#include "cuda/common/pipeline.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/conv/implicit/patch.cuh"
#include "cuda/conv/implicit/store.cuh"
#include "cuda/conv/implicit/sums.cuh"

namespace warpnest::kernels {

/// A producer warp's whole work: every other chunk of one side's patches, and one part of the filters for them.
template <class Shape>
__device__ void load_patches(const implicit_args& args, char* shared, pipeline<implicit_shape::stages>& ring) {
  constexpr implicit_shape s = Shape::value;
  constexpr int part_bytes = split_taps::chunk_bytes / 2;
  const int warp = threadIdx.x / warp_lanes % 4, side = warp % 2;
  const bool leads = threadIdx.x % warp_lanes == 0;
  if (warp >= 2) ring.advance();
#pragma unroll 1
  for (index_t turn = warp / 2;; turn += 2, ring.advance(), ring.advance()) {
    const auto unit = static_cast<unsigned>(blockIdx.x + turn / s.chunks() * gridDim.x);
    const auto chunk = static_cast<int>(turn % s.chunks());
    if (unit >= args.units) return;
    // The loads are in flight while the warp waits for its stage.
    const patch_chunk<Shape> pixels(args.conv, {s, unit, side}, chunk);
    ring.wait_until_empty();
    char* const stage = shared + ring.stage() * s.stage_bytes();
    if (leads) {
      const index_t part = (index_t{unit % s.groups()} * s.chunks() + chunk) * 2 + side;
      ring.full().arrive_expecting(part_bytes);
      copy_bytes(stage + side * part_bytes, args.taps + part * part_bytes, part_bytes, ring.full());
    }
    const group_scale scale = pixels.split_to(stage + s.patch_at(side));
    if (leads) reinterpret_cast<group_scale*>(shared + s.scales_at())[2 * ring.stage() + side] = scale;
    publish_to_wgmma();
    ring.fill();
  }
}

/// The 3x3 convolution as an implicit GEMM on Hopper's `wgmma`, with each FP32 factor as two FP16 parts. The rows of
/// the product are 64 filters, and its columns a patch of pixels. A tap only shifts the patch's descriptor, so a pixel
/// is loaded and split once for all nine. The kernel is persistent and warp-specialised, and works on two patches at a
/// time, which share the filters. Bound by the tensor cores.
///
///   warps    patch 0  patch 1
///   load     8, 10    9, 11      Take chunks of 16 channels in turn, split them, and start the filters' TMA copies.
///   multiply 0-3      4-7        Leave their sums in shared memory, and go on to the next unit.
///   store    12, 13   14, 15
template <class T, class Shape, class Store = scaled_store<T>>
__global__ void __launch_bounds__(implicit_shape::threads, 1)
    conv_implicit(const __grid_constant__ implicit_args args) {
  constexpr implicit_shape s = Shape::value;
  const Store epilogue(args.conv);
  char* const shared = dynamic_shared<char>();
  pipeline<s.stages> inputs(shared + s.barriers_at(), 4, 8);
  pipeline<1> outputs(shared + s.barriers_at() + 16 * s.stages, 8, 4);
  const int group = my_warpgroup();

  if (group == 3) {
    lower_registers_to<48>();
    const int side = threadIdx.x / (2 * warp_lanes) % 2;
    const auto* const sums = reinterpret_cast<const float*>(shared + s.sums_at(side));
    for (unsigned unit = blockIdx.x; unit < args.units; unit += gridDim.x, outputs.advance()) {
      outputs.wait_until_full();
      if (epilogue.reads_output()) {
        store_patch<Shape, true>(args.conv, {s, unit, side}, sums, epilogue);
      } else {
        store_patch<Shape, false>(args.conv, {s, unit, side}, sums, epilogue);
      }
      outputs.release();
    }
  } else if (group == 2) {
    raise_registers_to<144>();
    if (epilogue.reads_inputs()) load_patches<Shape>(args, shared, inputs);
  } else {
    raise_registers_to<160>();
    const auto* const scales = reinterpret_cast<const group_scale*>(shared + s.scales_at()) + group;
    for (unsigned unit = blockIdx.x; unit < args.units; unit += gridDim.x, outputs.advance()) {
      patch_sums<Shape> sums(args, {s, unit, group});
#pragma unroll 1
      for (int left = epilogue.reads_inputs() ? s.chunks() : 0; left > 0; --left, inputs.advance()) {
        inputs.wait_until_full();
        const char* const stage = shared + inputs.stage() * s.stage_bytes();
        sums.add(stage, stage + s.patch_at(group), scales[2 * inputs.stage()]);
        inputs.release();
      }
      outputs.wait_until_empty();
      sums.finish(args.conv, {s, unit, group}, reinterpret_cast<float*>(shared + s.sums_at(group)));
      outputs.fill();
    }
  }
}

}  // namespace warpnest::kernels
