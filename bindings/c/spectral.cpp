/// Spectral elements.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;
using detail::spectral_op;

namespace {

std::vector<double> vector_of(const double* first, int count, std::string_view name) {
  const std::span values = list_of(first, count, name);
  return {values.begin(), values.end()};
}

}  // namespace

WN_OPERATION(spectral_sum, (wn_view d, wn_view u, wn_view v, wn_view w, wn_view out),
             spectral_operation(spectral_op::sum), {d, u, v, w, out})

WN_OPERATION(spectral_gradient, (wn_view d, wn_view u, wn_view ur, wn_view us, wn_view ut),
             spectral_operation(spectral_op::gradient), {d, u, ur, us, ut})

WN_OPERATION(spectral_laplacian, (wn_view d, wn_view u, const wn_view* g, wn_view out),
             spectral_operation(spectral_op::laplacian), {d, u, list_of(g, 6, "g"), out})

WN_OPERATION(spectral_interpolate, (wn_view matrix, wn_view u, wn_view out),
             spectral_operation(spectral_op::interpolate), {matrix, u, out})

wn_status wn_gll(int n, double* nodes, double* weights) {
  return guarded([&] {
    required(weights, "weights");
    std::ranges::copy(spectral::gll_nodes(n), &required(nodes, "nodes"));
    std::ranges::copy(spectral::gll_weights(n), weights);
  });
}

wn_status wn_gauss(int n, double* nodes, double* weights) {
  return guarded([&] {
    required(weights, "weights");
    std::ranges::copy(spectral::gauss_nodes(n), &required(nodes, "nodes"));
    std::ranges::copy(spectral::gauss_weights(n), weights);
  });
}

wn_status wn_derivative_matrix(int n, const double* nodes, double* d) {
  return guarded(
      [&] { std::ranges::copy(spectral::derivative_matrix(vector_of(nodes, n, "nodes")), &required(d, "d")); });
}

wn_status wn_interpolation_matrix(int n, const double* nodes, int q, const double* targets, double* matrix) {
  return guarded([&] {
    std::ranges::copy(spectral::interpolation_matrix(vector_of(nodes, n, "nodes"), vector_of(targets, q, "targets")),
                      &required(matrix, "matrix"));
  });
}
