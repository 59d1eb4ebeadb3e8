#include "cuda/conv/plain.cuh"
#include "cuda/conv/split_filter.cuh"
#include "cuda/conv/winograd.cuh"

namespace warpnest::kernels {

instance conv_instances::plain() { return instance_of(conv_plain<>, conv_registers); }

instance conv_instances::expected() { return instance_of(conv_expected); }

instance conv_instances::filter(int tile, bool is_split) {
  if (is_split)
    return instance_of(tile == 1   ? conv_split_filter<1>
                       : tile == 2 ? conv_split_filter<2>
                                   : conv_split_filter<4>,
                       split_filter_registers, conv_threads / warp_lanes * sizeof(magnitude_range));
  return instance_of(tile == 2 ? conv_transform_filter<2> : conv_transform_filter<4>, conv_registers);
}

instance conv_instances::input(int tile) {
  return instance_of(tile == 2 ? conv_transform_input<2> : conv_transform_input<4>, conv_registers);
}

instance conv_instances::output(int tile, bool channels_fastest) {
  if (channels_fastest)
    return instance_of(tile == 2 ? conv_output_by_channels<2> : conv_output_by_channels<4>, conv_registers);
  return tile == 2 ? instance_of(conv_output_by_rows<2>, conv_registers, sizeof(staged_strips<2>))
                   : instance_of(conv_output_by_rows<4>, conv_registers, sizeof(staged_strips<4>));
}

}  // namespace warpnest::kernels
