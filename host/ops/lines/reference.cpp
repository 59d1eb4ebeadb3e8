/// The reference results: the plain formula with a dense Γ on the host, and sparse solves on the GPU.
#include <cmath>
#include <limits>

#include "host/arrays/element_types.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/lines/problem.hpp"

namespace warpnest::ops::lines {
namespace {

using kernels::line_in;
using kernels::line_out;

template <class In, class T>
void sweep_on_host(const form& f, const operator_set& set, const In* in, T* out) {
  vector line(f.structure.length);
  core::for_each_place(f.across, [&](const kernels::offsets& at) {
    for (index_t i = 0; i < std::ssize(line); ++i) line[i] = in[at.of[line_in] + i * f.along.stride[line_in]];
    line = set.operators[set.operator_of[at.of[kernels::line_variable] % f.variables]].apply(line);
    for (index_t i = 0; i < std::ssize(line); ++i)
      out[at.of[line_out] + i * f.along.stride[line_out]] = static_cast<T>(line[i]);
  });
}

/// Estimates the operators' largest norm by applying them to a constant line and to one of alternating sign.
double norm_of(const operator_set& set) {
  long double largest = 0;
  for (const line_matrices& m : set.operators) {
    for (const int ratio : {1, -1}) {
      vector line(m.length, 1);
      for (int i = 1; i < m.length; i += 2) line[i] = ratio;
      for (const long double value : m.apply(line)) largest = std::max(largest, std::abs(value));
    }
  }
  return static_cast<double>(largest);
}

/// The host's copy of an operand, or of an array that has an operand's layout.
template <class T>
class host_copy {
 public:
  host_copy(const T* device, const layout& shape, cudaStream_t stream)
      : range_(core::range_of(shape)), values_(range_.size()), stream_(stream) {
    copy(values_.data(), device + range_.begin);
  }
  T* data() { return values_.data() - range_.begin; }
  void copy_back(T* device) const { copy(device + range_.begin, values_.data()); }

 private:
  void copy(T* to, const T* from) const {
    core::check(cudaMemcpyAsync(to, from, values_.size() * sizeof(T), cudaMemcpyDefault, stream_), "copying lines");
    core::check(cudaStreamSynchronize(stream_), "copying lines");
  }

  core::offset_range range_;
  std::vector<T> values_;
  cudaStream_t stream_;
};

/// Does what `lines_expected` does, whose one thread for each line would take minutes on the longest.
template <class T>
void expect_on_host(const problem& task, const form& f, const core::call& args, core::expectation out,
                    double tolerance) {
  const layout& shape = task.operands()[1].shape;
  host_copy values(out.value, shape, args.stream), tolerances(out.tolerance, shape, args.stream);
  if (&f == &task.canonical().front()) {
    host_copy in(static_cast<const T*>(args.data[0]), task.operands()[0].shape, args.stream);
    sweep_on_host(f, f.operators(args), in.data(), values.data());
  } else {
    sweep_on_host(f, f.operators(args), values.data(), values.data());
  }
  core::for_each_place(f.across, [&](const kernels::offsets& at) {
    for (index_t i = 0; i < f.structure.length; ++i)
      tolerances.data()[at.of[line_out] + i * f.along.stride[line_out]] = tolerance;
  });
  values.copy_back(out.value);
  tolerances.copy_back(out.tolerance);
}

}  // namespace

void problem::run_reference(const core::call& args) const {
  for (const form& f : forms_) {
    core::real_types::dispatch(f.type, [&]<class T>(T) {
      sweep_on_host(f, f.operators(args), static_cast<const T*>(args.data[&f == &forms_.front() ? 0 : 1]),
                    static_cast<T*>(args.data[1]));
    });
  }
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  double norm = 1;
  for (const form& f : forms_) {
    core::real_types::dispatch(f.type, [&]<class T>(T) {
      norm *= norm_of(f.operators(args));
      const double tolerance = error_factor * std::numeric_limits<T>::epsilon() * norm;
      if (f.lines() > 0 && f.structure.length > longest_serial_line)
        return expect_on_host<T>(*this, f, args, outputs[0], tolerance);
      const kernels::lines_args<T> g = f.bind<T>(args, core::collapse(f.across));
      const int goes_on = &f == &forms_.front() ? 0 : 1;
      const core::launch expected =
          core::launch_over(kernels::lines_instances<T>::expected(), f.lines(), kernels::lines_plain_threads);
      expected.with_addresses({&g, static_cast<const void*>(&outputs[0].value),
                               static_cast<const void*>(&outputs[0].tolerance), &goes_on, &tolerance},
                              args.stream);
    });
  }
}

}  // namespace warpnest::ops::lines
