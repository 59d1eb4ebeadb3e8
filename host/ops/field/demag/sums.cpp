#include "host/ops/field/demag/sums.hpp"

#include <algorithm>
#include <deque>

#include "host/arrays/loops.hpp"
#include "host/ops/field/demag/newell.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/parallel.hpp"

namespace warpnest::ops::field {
namespace {

using kernels::image;
using kernels::partial_sums;
using kernels::tensor_components;
using lists_of_axes = std::array<const image_lists*, 3>;

/// These limits keep each launch short, since a GPU with a display ends kernels that take seconds. They allow for a
/// GPU with little FP64, and for terms that each take hundreds of quadrature nodes.
constexpr index_t terms_of_launch = 1 << 24, terms_of_warp = 1 << 18;
/// The fewest terms that are worth handing to one of the host's cores at a time.
constexpr index_t terms_of_task = 1 << 10;

std::array<index_t, 3> extents_of(const lists_of_axes& axes) {
  return {axes[0]->entries(), axes[1]->entries(), axes[2]->entries()};
}

/// Of any one entry, and at least 1.
index_t most_terms(const lists_of_axes& axes) {
  index_t product = 1;
  for (const image_lists* axis : axes) {
    index_t most = 1;
    for (index_t i = 0; i < axis->entries(); ++i) most = std::max(most, axis->first[i + 1] - axis->first[i]);
    product *= most;
  }
  return product;
}

lists_of_axes near_lists(const table_terms& terms) { return {&terms[0].near, &terms[1].near, &terms[2].near}; }

partial_sums packed_part(const double* values, const std::array<index_t, 3>& n) {
  return {values, {n[0], n[1], n[2]}, {n[1] * n[2], n[2], 1}, n[0] * n[1] * n[2]};
}

/// Sums the far images of each set of axes, and then the near ones, to which it adds those and the `parts`.
template <class Machine, class T>
void sum_all(Machine& machine, const table_terms& terms, std::vector<partial_sums> parts, T* out) {
  for (int far_axes = 1; far_axes < 8; ++far_axes) {
    lists_of_axes axes{};
    for (int axis = 0; axis < 3; ++axis)
      axes[axis] = (far_axes >> axis & 1) != 0 ? &terms[axis].far : &terms[axis].near;
    partial_sums part = packed_part(nullptr, extents_of(axes));
    if (part.table_stride == 0) continue;
    double* const values = machine.allocate(tensor_components * part.table_stride);
    machine.run(axes, {.entries = core::counter_of(extents_of(axes))}, values);
    part.values = values;
    for (int axis = 0; axis < 3; ++axis) {
      part.extent[axis] = terms[axis].near.entries();
      if (axes[axis] == &terms[axis].far) part.stride[axis] = 0;
    }
    parts.push_back(part);
  }
  kernels::image_sum sum{.entries = core::counter_of(extents_of(near_lists(terms))),
                         .part_count = static_cast<int>(parts.size())};
  std::ranges::copy(parts, sum.parts);
  machine.run(near_lists(terms), sum, out);
}

class host_machine {
 public:
  double* allocate(index_t count) { return arrays_.emplace_back(count).data(); }

  template <class T>
  static void run(const lists_of_axes& axes, kernels::image_sum sum, T* out) {
    for (int axis = 0; axis < 3; ++axis) sum.axes[axis] = {axes[axis]->all.data(), axes[axis]->first.data()};
    const auto tensor_at = [](const image& x, const image& y, const image& z) {
      return newell_at({x.distance, y.distance, z.distance}, {x.side, y.side, z.side});
    };
    const index_t count = sum.entries.count, step = kernels::ceil_div(terms_of_task, most_terms(axes));
    core::in_parallel(kernels::ceil_div(count, step), [&](std::size_t task) {
      const index_t first = static_cast<index_t>(task) * step;
      for (index_t entry = first; entry < std::min(first + step, count); ++entry)
        sum.store(entry, sum.terms_of(entry, 0, 1, tensor_at), out);
    });
  }

 private:
  std::deque<std::vector<double>> arrays_;
};

/// It leaves out the terms that are close along all three axes. The GPU must be current.
class gpu_machine {
 public:
  gpu_machine(const context& gpu, double longest)
      : gpu_(gpu), longest_(longest), inputs_(gpu), rules_(inputs_.add(std::vector{quadrature_rules()})) {}

  double* allocate(index_t count) { return arrays_.emplace_back(gpu_, count).data(); }

  template <class T>
  void run(const lists_of_axes& axes, kernels::image_sum sum, T* out) {
    for (int axis = 0; axis < 3; ++axis)
      sum.axes[axis] = {inputs_.add(axes[axis]->all), inputs_.add(axes[axis]->first)};
    const index_t terms = most_terms(axes), step = kernels::ceil_div(terms_of_launch, terms);
    const int lanes = terms >= kernels::warp_lanes / 2 ? kernels::warp_lanes : 1;
    for (index_t begin = 0; begin < sum.entries.count; begin += step) {
      const index_t end = std::min(begin + step, sum.entries.count);
      core::launch_over(kernels::demag_instance<T>(), (end - begin) * lanes, kernels::demag_threads)(
          kernels::demag_args<T>{sum, rules_, longest_, begin, end, lanes, out}, stream_.get());
    }
    core::check(cudaStreamSynchronize(stream_.get()), "making the demagnetising tables");
  }

 private:
  context gpu_;
  double longest_;
  core::uploads inputs_;
  const kernels::triangle_rules* rules_;
  std::deque<buffer<double>> arrays_;
  core::cuda_owner<cudaStream_t> stream_ = core::make_stream();
};

/// The close images of each entry. Unless it `keeps_all`, it leaves out the entries after the last that has any.
image_lists close_images(const image_lists& lists, double longest, bool keeps_all) {
  image_lists close;
  for (index_t entry = 0; entry < lists.entries(); ++entry) {
    std::copy_if(lists.all.begin() + lists.first[entry], lists.all.begin() + lists.first[entry + 1],
                 std::back_inserter(close.all), [&](const image& each) { return each.is_close(longest); });
    close.first.push_back(std::ssize(close.all));
  }
  if (!keeps_all) close.first.erase(std::ranges::find(close.first, close.first.back()) + 1, close.first.end());
  return close;
}

}  // namespace

void image_lists::add_entry(const std::vector<image>& images) {
  all.insert(all.end(), images.begin(), images.end());
  first.push_back(std::ssize(all));
}

void sum_on_host(const table_terms& terms, dtype type, void* out) {
  host_machine host;
  core::real_types::dispatch(type, [&]<class T>(T) { sum_all(host, terms, {}, static_cast<T*>(out)); });
}

void sum_on_gpu(const context& gpu, const table_terms& terms, dtype type, void* out) {
  const core::device_scope current(gpu.state().runtime->cuda);
  if (most_terms(near_lists(terms)) > terms_of_warp) {
    const index_t entries = core::counter_of(extents_of(near_lists(terms))).count;
    std::vector<std::byte> packed(tensor_components * entries * core::size_of(type));
    sum_on_host(terms, type, packed.data());
    return core::copy_beside_captures(out, packed.data(), packed.size());
  }
  double longest = 0;
  for (const axis_terms& axis : terms)
    longest = std::max(longest, std::ranges::max(axis.near.all, {}, &image::side).side);

  // Only terms that are close along every axis can need Newell's formula. They are in a box at the origin.
  table_terms close;
  for (int axis = 0; axis < 3; ++axis) {
    close[axis].far = close_images(terms[axis].far, longest, false);
    close[axis].near = close_images(terms[axis].near, longest, close[axis].far.entries() > 0);
  }
  partial_sums box = packed_part(nullptr, extents_of(near_lists(close)));
  std::vector<double> on_host(tensor_components * box.table_stride);
  sum_on_host(close, dtype::f64, on_host.data());
  const buffer<double> on_device(gpu, on_host);
  box.values = on_device.data();

  const core::relaxed_capture_scope relaxed;
  gpu_machine device(gpu, longest);
  core::real_types::dispatch(type, [&]<class T>(T) { sum_all(device, terms, {box}, static_cast<T*>(out)); });
}

}  // namespace warpnest::ops::field
