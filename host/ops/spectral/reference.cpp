/// The reference results: sum factorisation on the host, and each point's own formula on the GPU.
#include <limits>

#include "host/ops/spectral/problem.hpp"

namespace warpnest::ops::spectral {
namespace {

/// One element of a field, as (k, j, i).
struct cube {
  std::array<index_t, 3> extent;
  std::vector<long double> values = std::vector<long double>(extent[0] * extent[1] * extent[2]);

  /// Calls `action` with each value and its indices.
  template <class Action>
  void each(const Action& action) {
    for (index_t at = 0; at < std::ssize(values); ++at)
      action(values[at], std::array{at / extent[2] / extent[1], at / extent[2] % extent[1], at % extent[2]});
  }
  [[nodiscard]] long double at(const std::array<index_t, 3>& p) const {
    return values[(p[0] * extent[1] + p[1]) * extent[2] + p[2]];
  }

  cube& operator+=(const cube& more) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += more.values[i];
    return *this;
  }
};

constexpr int along_k = 0, along_j = 1, along_i = 2;

template <class T>
class element_on_host {
 public:
  element_on_host(const kernels::spectral_args<T>& g, index_t element) : g_(g), element_(element) {}

  void compute() const {
    const cube u = read(0);
    if (g_.op == kernels::spectral_sum) {
      write(3, (swept(u, along_i) += swept(read(1), along_j)) += swept(read(2), along_k));
    } else if (g_.op == kernels::spectral_gradient) {
      for (const int axis : {along_i, along_j, along_k}) write(3 - axis, swept(u, axis));
    } else if (g_.op == kernels::spectral_laplacian) {
      write(kernels::mass_field + g_.mass, laplacian(u));
    } else {
      write(1, swept(swept(swept(u, along_i), along_j), along_k));
    }
  }

 private:
  [[nodiscard]] T& in_memory(int field, const std::array<index_t, 3>& p) const {
    return g_.field[field].at(element_, p[0], p[1], p[2]);
  }

  [[nodiscard]] cube read(int field) const {
    cube all{{g_.n, g_.n, g_.n}};
    all.each([&](long double& value, const auto& p) { value = in_memory(field, p); });
    return all;
  }

  void write(int field, cube all) const {
    all.each([&](long double value, const auto& p) { in_memory(field, p) = static_cast<T>(value); });
  }

  [[nodiscard]] cube swept(const cube& from, int axis, bool transposed = false) const {
    std::array<index_t, 3> extent = from.extent;
    extent[axis] = g_.q;
    cube to{extent};
    to.each([&](long double& sum, std::array<index_t, 3> p) {
      const index_t row = p[axis];
      for (p[axis] = 0; p[axis] < g_.n; ++p[axis])
        sum += (transposed ? g_.d(p[axis], row) : g_.d(row, p[axis])) * from.at(p);
    });
    return to;
  }

  [[nodiscard]] cube laplacian(const cube& u) const {
    constexpr int field_of[3][3] = {{1, 2, 3}, {2, 4, 5}, {3, 5, 6}};
    const std::array gradient{swept(u, along_i), swept(u, along_j), swept(u, along_k)};
    cube result{u.extent};
    if (g_.mass != 0)
      result.each([&](long double& value, const auto& p) {
        value = u.at(p) * in_memory(kernels::mass_field, p) * g_.mass_factor.get();
      });
    for (int row = 0; row < 3; ++row) {
      cube flux{u.extent};
      flux.each([&](long double& value, const auto& p) {
        for (int column = 0; column < 3; ++column)
          value += in_memory(field_of[row][column], p) * gradient[column].at(p);
      });
      result += swept(flux, along_i - row, true);
    }
    return result;
  }

  const kernels::spectral_args<T>& g_;
  index_t element_;
};

}  // namespace

void problem::run_reference(const core::call& args) const {
  core::real_types::dispatch(form_.type, [&]<class T>(T) {
    const kernels::spectral_args<T> g = form_.bind<T>(args);
    for (index_t element = 0; element < g.elements; ++element) element_on_host<T>(g, element).compute();
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::real_types::dispatch(form_.type, [&]<class T>(T) {
    kernels::spectral_expectation to{.relative_tolerance = error_factor * std::numeric_limits<T>::epsilon()};
    std::ranges::copy(outputs, to.of);
    const kernels::spectral_args<T> g = form_.bind<T>(args);
    const core::launch expected = core::launch_over(kernels::spectral_instances<T>::expected(),
                                                    operands().back().shape.size(), kernels::spectral_general_threads);
    expected.with_addresses({&g, &to}, args.stream);
  });
}

}  // namespace warpnest::ops::spectral
