/// Winograd's method in separate kernels: the filter transform, and then for each piece of the batch the input
/// transform, a batched GEMM with one matrix product for each point of a tile, and the output transform.
#include <algorithm>
#include <limits>

#include "host/arrays/loops.hpp"
#include "host/ops/conv/solvers.hpp"
#include "host/ops/conv/solvers/filter.hpp"
#include "host/ops/gemm/solvers.hpp"
#include "host/plan/composition.hpp"

namespace warpnest::ops::conv {
namespace {

using kernels::conv_instances;

constexpr int threads = kernels::conv_threads;
/// How many of the launch model's best GEMM solutions are proposed for 4x4 tiles. 2x2 tiles get half as many.
constexpr std::size_t product_choices = 10;
constexpr index_t most_threads = index_t{1} << 30;

/// How the batch is cut into equal pieces, and where their arrays lie in the workspace.
struct pieces {
  int tile, points;
  bool is_split;   ///< Whether the products are by FP16 parts.
  index_t length;  ///< The tiles of a strip, which is all or part of a row of tiles.
  kernels::point_counter strips;
  index_t channels, filters;  ///< Rounded up to whole 16-byte vectors.
  filter_transform filter;
  index_t count = 0, strips_of_piece = 0, tiles = 0;  ///< The tiles of a piece are rounded up to whole cache lines.
  std::size_t inputs_at = 0, products_at = 0, end = 0;

  pieces(const form& f, int side, bool splits)
      : tile(side), points((side + 2) * (side + 2)), is_split(splits), filter(f, side, splits) {
    const kernels::conv_args& g = f.sizes;
    const index_t across = ceil_div<index_t>(g.columns, tile),
                  parts = ceil_div<index_t>(across, kernels::longest_strip);
    length = ceil_div(across, parts);
    strips = core::counter_of({g.batch, ceil_div<index_t>(g.rows, tile), parts});
    channels = round_up<index_t>(g.channels, has_channels_fastest(g.x) ? 4 : 1);
    filters = round_up<index_t>(g.filters, 4);
  }

  /// Sizes the pieces for a workspace of `limit` bytes. False if not even one strip fits.
  bool fit(std::size_t limit) {
    inputs_at = filter.workspace_bytes();
    if (limit < inputs_at) return false;
    const auto most =
        static_cast<index_t>(std::min<std::size_t>((limit - inputs_at) / sizeof(float) / points / (channels + filters),
                                                   most_threads / std::max(channels, filters)));
    const index_t most_strips = most / warp_lanes * warp_lanes / length;
    if (most_strips == 0) return false;
    count = ceil_div(strips.count, most_strips);
    strips_of_piece = ceil_div(strips.count, count);
    tiles = round_up<index_t>(strips_of_piece * length, warp_lanes);
    products_at = inputs_at + core::aligned_bytes(sizeof(float) * points * tiles * channels);
    end = products_at + core::aligned_bytes(sizeof(float) * points * tiles * filters);
    return true;
  }

  /// The layout of a transformed array. Its channels are the fastest axis if they are in the caller's array.
  [[nodiscard]] kernels::transformed array(index_t pitch, bool channels_fastest) const {
    return {nullptr, tiles * pitch, channels_fastest ? 1 : tiles, channels_fastest ? pitch : 1};
  }
};

gemm::problem products_of(const form& f, const pieces& cut) {
  const kernels::conv_args& g = f.sizes;
  const auto matrices = [&](index_t columns, const kernels::transformed& array) {
    return layout{{cut.points, cut.tiles, columns}, {array.point_stride, array.tile_stride, array.channel_stride}};
  };
  // With channels-last output, the filter count is padded to whole vectors, so that the GEMM keeps its vector stores.
  const index_t filters = has_channels_fastest(g.y) && !cut.is_split ? cut.filters : g.filters;
  return {
      dtype::f32,
      {matrices(g.channels, cut.array(cut.channels, has_channels_fastest(g.x))),
       {{cut.points, g.channels, filters}, {g.channels * cut.filters, cut.filters, 1}},
       matrices(filters, cut.array(cut.filters, has_channels_fastest(g.y))),
       false,
       cut.is_split ? gemm_precision::tf32 : gemm_precision::strict}};  // TF32 only lowers the floor of its estimate.
}

/// Enqueues a run. The launches are listed as the input transform, the GEMM, the output transform, then the filter's.
struct schedule {
  form f;
  pieces cut;
  kernels::winograd_args input, output;
  core::recipe product;

  void operator()(std::span<const core::launch> launches, const core::call& args) const {
    const auto at = [&](std::size_t bytes) {
      return reinterpret_cast<float*>(static_cast<std::byte*>(args.workspace) + bytes);
    };
    kernels::winograd_args in = input, out = output;
    in.conv = out.conv = f.bind(args);
    in.array.data = at(cut.inputs_at);
    out.array.data = at(cut.products_at);
    void* const filter = const_cast<void*>(cut.filter.enqueue(launches, args));
    const core::call products{{core::one_of(dtype::f32), {}, args.stream, at(cut.end)},
                              {in.array.data, filter, out.array.data}};
    for (index_t first = 0; first < cut.strips.count; first += cut.strips_of_piece) {
      in.first_strip = out.first_strip = first;
      in.strips_here = out.strips_here = static_cast<int>(std::min(cut.strips_of_piece, cut.strips.count - first));
      launches[0](in, args.stream);
      product.enqueue(launches.subspan(1, product.launches.size()), products);
      launches[1 + product.launches.size()](out, args.stream);
    }
  }
};

core::recipe recipe_of(const form& f, const pieces& cut, core::solution product) {
  const kernels::conv_args& g = f.sizes;
  const auto arguments = [&](index_t channels, index_t pitch, bool channels_fastest) {
    const kernels::transformed array = cut.array(pitch, channels_fastest);
    return kernels::winograd_args{{},
                                  array,
                                  kernels::divisor::of(cut.length),
                                  cut.strips,
                                  0,
                                  0,
                                  kernels::divisor::of(array.tile_stride == 1 ? cut.tiles : channels),
                                  static_cast<unsigned>(channels * cut.tiles)};
  };
  const bool by_channels = has_channels_fastest(g.y);
  schedule run{f, cut, arguments(g.channels, cut.channels, has_channels_fastest(g.x)),
               arguments(g.filters, cut.filters, by_channels), product.steps};
  const index_t blocks_of_channel = ceil_div(cut.strips_of_piece, threads / cut.length);
  if (!by_channels) run.output.fast = kernels::divisor::of(blocks_of_channel);

  const double values = cut.points + cut.tile * cut.tile;
  core::recipe made{.launches = {transform_launch(conv_instances::input(cut.tile),
                                                  ceil_div<index_t>(run.input.count, threads), values, {})},
                    .workspace_bytes = cut.end + product.steps.workspace_bytes,
                    .order = formatted("F({}x{}, 3x3) in {}{} of {} tiles, with products by {}", cut.tile, cut.tile,
                                       cut.count, cut.count == 1 ? " piece" : " pieces", cut.tiles, product.name())};
  made.launches.insert(made.launches.end(), product.steps.launches.begin(), product.steps.launches.end());
  made.launches.push_back(
      transform_launch(conv_instances::output(cut.tile, by_channels),
                       by_channels ? ceil_div<index_t>(run.output.count, threads) : blocks_of_channel * g.filters,
                       values, {"conv.transform.transposed_output", by_channels ? 0.0 : cut.tile * cut.tile}));
  for (core::launch_spec& each : made.launches) each.repeats = cut.count;
  cut.filter.add_to(made);
  made.enqueue = std::move(run);
  return made;
}

/// Nothing if that tile is not allowed, or not even a strip fits the workspace.
std::optional<pieces> pieces_of(const form& f, int tile, const core::solver* product = nullptr) {
  const bool is_allowed = tile == 4 ? f.method == conv_method::f4x4 : tile == 2 && f.method != conv_method::direct;
  if (f.is_trivial() || !is_allowed || std::max(f.sizes.channels, f.sizes.filters) > most_threads / 1024)
    return std::nullopt;
  pieces cut(f, tile, product == &gemm::presplit_solver());
  return cut.fit(f.workspace_limit) ? std::optional(cut) : std::nullopt;
}

bool fits_beside(const form& f, const pieces& cut, const core::solution& product) {
  return cut.end + product.steps.workspace_bytes <= f.workspace_limit;
}

std::vector<core::solution> ranked_products(const form& f, const pieces& cut, const core::device_info& device,
                                            std::span<const core::solver> solvers) {
  std::vector<core::solution> ranking = core::ranked_solutions(products_of(f, cut), device, solvers);
  std::erase_if(ranking, [&](const core::solution& each) { return !fits_beside(f, cut, each); });
  return ranking;
}

std::vector<core::parameters> propose(const core::solver* product, const core::problem& task,
                                      const core::device_info& device) {
  const form& f = static_cast<const problem&>(task);
  std::vector<core::parameters> proposals;
  for (const int tile : {4, 2}) {
    const std::optional<pieces> cut = pieces_of(f, tile, product);
    if (!cut) continue;
    const auto ranking = ranked_products(f, *cut, device, {product, 1});
    for (const core::solution& each : std::span(ranking).first(std::min(ranking.size(), product_choices * tile / 4))) {
      core::parameters& values = proposals.emplace_back(each.values);
      values.insert(values.begin(), tile);
    }
  }
  return proposals;
}

/// The values are the tile size, and then the GEMM solver's parameters.
std::optional<core::recipe> recipe_for(const core::solver* product, const core::problem& task,
                                       const core::device_info& device, const core::parameters& values) {
  const form& f = static_cast<const problem&>(task);
  const std::optional<pieces> cut = pieces_of(f, values[0], product);
  if (!cut) return std::nullopt;
  auto legal = core::assess(products_of(f, *cut), device, *product, {values.begin() + 1, values.end()});
  if (!legal || !fits_beside(f, *cut, *legal)) return std::nullopt;
  return recipe_of(f, *cut, std::move(*legal));
}

std::span<const core::solver> precompiled_products() {
  static const std::vector<core::solver> solvers = core::precompiled(detail::gemm_operation().solvers);
  return solvers;
}

struct general_parameters {
  int tile;
};

std::optional<core::recipe> general_recipe(const form& f, const core::device_info& device, const pieces& cut) {
  std::vector<core::solution> ranking = ranked_products(f, cut, device, precompiled_products());
  if (ranking.empty()) return std::nullopt;
  return recipe_of(f, cut, std::move(ranking.front()));
}

}  // namespace

bool lacks_room_for_winograd(const form& f) {
  form unlimited = f;
  unlimited.workspace_limit = std::numeric_limits<std::size_t>::max();
  return !pieces_of(f, 4) && !pieces_of(f, 2) && pieces_of(unlimited, 2);
}

core::solver winograd_solver(std::string_view name, const core::solver& product) {
  std::vector<std::string_view> names = product.parameter_names;
  names.insert(names.begin(), "tile");
  return {std::string(name),
          core::revision_over(2, {&product, 1}),
          kernel_sort::specialised,
          names,
          std::bind_front(propose, &product),
          std::bind_front(recipe_for, &product)};
}

core::solver general_winograd_solver() {
  using P = general_parameters;
  return core::tuned_solver<problem, P, pieces>{
      .name = "winograd_general",
      .revision = 2,
      .sort = kernel_sort::general,
      .nested = precompiled_products(),
      .parameters = {{"tile", &P::tile, 2, 4}},
      .propose = [](auto& /*f*/, auto& /*device*/) { return std::vector<P>{{4}, {2}}; },
      .shape = [](auto& f, auto& /*device*/, auto& p) { return pieces_of(f, p.tile); },
      .recipe = general_recipe};
}

}  // namespace warpnest::ops::conv
