/// The terms of a spectral-element solver's equations.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;
using detail::term_operation;
using spectral::term;

namespace {

index_t has_h2(const wn_options* options) { return options != nullptr && is_set(options->h2) ? 1 : 0; }

}  // namespace

WN_OPERATION(
    spectral_helmholtz, (wn_view d, const wn_view* u, const wn_view* g, const wn_view* out, int components),
    .op = term_operation(term::helmholtz),
    .operands = {d, list_of(u, components, "u"), list_of(g, 6, "g"), {}, {}, {}, list_of(out, components, "out")},
    .first_options = {has_h2(options)})

WN_OPERATION(spectral_helmholtz_trilinear,
             (wn_view d, const wn_view* u, wn_view nodes, wn_view weights, const wn_view* corners, const wn_view* out,
              int components),
             .op = term_operation(term::helmholtz),
             .operands = {d,
                          list_of(u, components, "u"),
                          {},
                          nodes,
                          weights,
                          list_of(corners, 3, "corners"),
                          list_of(out, components, "out")},
             .first_options = {has_h2(options)})

WN_OPERATION(spectral_diagonal, (wn_view d, const wn_view* g, wn_view out), .op = term_operation(term::diagonal),
             .operands = {d, list_of(g, 6, "g"), {}, {}, {}, out}, .first_options = {has_h2(options)})

WN_OPERATION(spectral_diagonal_trilinear,
             (wn_view d, wn_view nodes, wn_view weights, const wn_view* corners, wn_view out),
             .op = term_operation(term::diagonal),
             .operands = {d, {}, nodes, weights, list_of(corners, 3, "corners"), out},
             .first_options = {has_h2(options)})

WN_OPERATION(spectral_geometry, (wn_view d, const wn_view* coordinates, wn_view weights, const wn_view* out),
             term_operation(term::geometry),
             {d, list_of(coordinates, 3, "coordinates"), weights, list_of(out, 7, "out")})

WN_OPERATION(spectral_advect,
             (wn_view interpolation, wn_view d, const wn_view* u, const wn_view* c, const wn_view* out, int components),
             term_operation(term::advect),
             {interpolation, d, list_of(u, components, "u"), list_of(c, 3, "c"), list_of(out, components, "out")})

WN_OPERATION(spectral_sum_2d, (wn_view d, wn_view u, wn_view v, wn_view out), term_operation(term::sum_2d),
             {d, std::span<const wn_view>(std::array{u, v}), out})

WN_OPERATION(spectral_gradient_2d, (wn_view d, wn_view u, wn_view ur, wn_view us), term_operation(term::gradient_2d),
             {d, u, std::span<const wn_view>(std::array{ur, us})})

WN_OPERATION(spectral_laplacian_2d, (wn_view d, wn_view u, const wn_view* g, wn_view out),
             term_operation(term::laplacian_2d), {d, u, list_of(g, 3, "g"), out})

WN_OPERATION(spectral_interpolate_2d, (wn_view matrix, wn_view u, wn_view out), term_operation(term::interpolate_2d),
             {matrix, u, out})
