/// Spectral elements.
#include "bindings/c/boundary.hpp"
#include "host/ops/spectral/problem.hpp"

using namespace warpnest;
using namespace warpnest::c_api;
using detail::spectral_op;

namespace {

/// The matrix and then the fields, without the mass.
void spectral_entry(const request& call, spectral_op op, std::initializer_list<wn_view> given) {
  std::vector operands(given);
  signature takes{"spectral", real_type("spectral", operands.back().type)};
  if (op == spectral_op::laplacian) {
    takes.factors = scaling::mass_factor;
    takes.optional_input = &wn_options::mass;
    if (is_given(call.options.mass)) operands.insert(operands.end() - 1, call.options.mass);
  }
  for (const wn_view& each : operands) require_type("spectral", each, takes.type);
  const erased_views all(operands);
  if (!call.plans())
    return detail::run_spectral(call.where, op, all.views.data(), all.views.size(),
                                run_options_of(takes, call.options));
  const int alignment = ops::spectral::alignment_of(all.views);
  call.deliver(detail::plan_spectral(call.where, takes.type, op, all.layouts, alignment, call.planning()), takes);
}

void sum_entry(const request& call, const wn_view& d, const wn_view& u, const wn_view& v, const wn_view& w,
               const wn_view& out) {
  spectral_entry(call, spectral_op::sum, {d, u, v, w, out});
}

void gradient_entry(const request& call, const wn_view& d, const wn_view& u, const wn_view& ur, const wn_view& us,
                    const wn_view& ut) {
  spectral_entry(call, spectral_op::gradient, {d, u, ur, us, ut});
}

void laplacian_entry(const request& call, const wn_view& d, const wn_view& u, const wn_view* g, const wn_view& out) {
  spectral_entry(call, spectral_op::laplacian, {d, u, required(g, "g"), g[1], g[2], g[3], g[4], g[5], out});
}

void interpolate_entry(const request& call, const wn_view& matrix, const wn_view& u, const wn_view& out) {
  spectral_entry(call, spectral_op::interpolate, {matrix, u, out});
}

std::vector<double> vector_of(const double* first, int count, std::string_view name) {
  const std::span values = list_of(first, count, name);
  return {values.begin(), values.end()};
}

}  // namespace

wn_status wn_spectral_sum(const wn_context* context, wn_view d, wn_view u, wn_view v, wn_view w, wn_view out,
                          const wn_options* options) {
  return enqueue(sum_entry, context, options, d, u, v, w, out);
}

wn_status wn_plan_spectral_sum(const wn_context* context, wn_view d, wn_view u, wn_view v, wn_view w, wn_view out,
                               const wn_options* options, wn_plan** made) {
  return make_plan(sum_entry, context, options, made, d, u, v, w, out);
}

wn_status wn_spectral_gradient(const wn_context* context, wn_view d, wn_view u, wn_view ur, wn_view us, wn_view ut,
                               const wn_options* options) {
  return enqueue(gradient_entry, context, options, d, u, ur, us, ut);
}

wn_status wn_plan_spectral_gradient(const wn_context* context, wn_view d, wn_view u, wn_view ur, wn_view us, wn_view ut,
                                    const wn_options* options, wn_plan** made) {
  return make_plan(gradient_entry, context, options, made, d, u, ur, us, ut);
}

wn_status wn_spectral_laplacian(const wn_context* context, wn_view d, wn_view u, const wn_view* g, wn_view out,
                                const wn_options* options) {
  return enqueue(laplacian_entry, context, options, d, u, g, out);
}

wn_status wn_plan_spectral_laplacian(const wn_context* context, wn_view d, wn_view u, const wn_view* g, wn_view out,
                                     const wn_options* options, wn_plan** made) {
  return make_plan(laplacian_entry, context, options, made, d, u, g, out);
}

wn_status wn_spectral_interpolate(const wn_context* context, wn_view matrix, wn_view u, wn_view out,
                                  const wn_options* options) {
  return enqueue(interpolate_entry, context, options, matrix, u, out);
}

wn_status wn_plan_spectral_interpolate(const wn_context* context, wn_view matrix, wn_view u, wn_view out,
                                       const wn_options* options, wn_plan** made) {
  return make_plan(interpolate_entry, context, options, made, matrix, u, out);
}

wn_status wn_gll(int n, double* nodes, double* weights) {
  return guarded([&] {
    required(weights, "weights");
    std::ranges::copy(spectral::gll_nodes(n), &required(nodes, "nodes"));
    std::ranges::copy(spectral::gll_weights(n), weights);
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
