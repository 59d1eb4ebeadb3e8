/// The discrete equation on a rank's part of the mesh: its operator, and the sum over the elements that share a point.
#pragma once

#include <functional>

#include "mesh.hpp"

namespace poisson {

class equation {
 public:
  using field = wn::buffer<double>;

  equation(const wn::context& ctx, const ranks& team, const mesh& box, bool is_trilinear)
      : ctx_(ctx),
        team_(team),
        box_(box),
        is_trilinear_(is_trilinear),
        numbering_(ctx, box.numbers, box.edges),
        nodes_(ctx, box.nodes),
        weights_(ctx, wn::spectral::gll_weights(box.n)),
        d_(ctx, wn::spectral::derivative_matrix(box.nodes)),
        conductivity_(ctx, box.sampled(conductivity)),
        geometry_(ctx, 7 * box.numbers.size()),
        corners_(ctx, 24 * box.shape.extent(0)),
        outer_(ctx, box.outer),
        inner_(ctx, box.inner),
        message_(ctx, box.edges.shared_numbers.size()),
        dots_(ctx, 2) {
    const field x(ctx, box.coordinates[0]), y(ctx, box.coordinates[1]), z(ctx, box.coordinates[2]);
    const std::vector<wn::view<const double>> coordinates{x.view(box.shape), y.view(box.shape), z.view(box.shape)};
    wn::spectral::geometry(ctx, d(), coordinates, weights_.view(box.n),
                           {part(0), part(1), part(2), part(3), part(4), part(5)}, part(6));
    // The conductivity does not change, so stored factors take it in, and the operator reads one array fewer.
    for (int i = 0; i < 6; ++i)
      wn::update(ctx, {{.x = part(i), .y = part(i), .beta = 0, .factor = conductivity_.view(box.shape)}});
    for (int axis = 0; axis < 3; ++axis) {
      wn::view<const double> ends = coordinates[axis];
      for (int along = 1; along <= 3; ++along) ends = ends.sliced(along, 0, box.n, box.n - 1);
      wn::axpby(ctx, ends, corners(axis), {.beta = 0});
    }
    ctx.wait();
  }

  /// The right-hand side, which is 0 on the boundary.
  field assembled_load() {
    field result(ctx_, box_.sampled(load));
    const wn::view<double> all = result.view(box_.shape);
    wn::update(ctx_, {{.x = all, .y = all, .beta = 0, .factor = part(6)}});
    assemble(all, nullptr, [] {});
    return result;
  }

  /// The operator's diagonal, which is 0 on the boundary.
  std::vector<double> assembled_diagonal() {
    field result(ctx_, box_.numbers.size());
    with_geometry([&](const auto& geometry, const coefficient& h1) {
      wn::spectral::diagonal(ctx_, d(), geometry, result.view(box_.shape), {.h1_field = h1});
    });
    assemble(result.view(box_.shape), nullptr, [] {});
    return result.download();
  }

  /// w = A p, and its dot product with p over all the ranks.
  void apply(const wn::view<const double>& p, const wn::view<double>& w, field& dot, cudaStream_t stream) {
    const auto on = [&](const std::optional<wn::view<const std::int32_t>>& elements, const wn::view<double>& sum) {
      with_geometry([&](const auto& geometry, const coefficient& h1) {
        wn::spectral::helmholtz(ctx_, d(), {p}, geometry, {w},
                                {.h1_field = h1, .elements = elements, .dot = sum, .stream = stream});
      });
    };
    if (team_.count == 1) {
      on(std::nullopt, dot.view());
      return assemble(w, stream, [] {});
    }
    on(outer_.view(outer_.size()), dots_.view(2).sliced(0, 0, 1));
    assemble(w, stream, [&] { on(inner_.view(inner_.size()), dots_.view(2).sliced(0, 1, 2)); });
    const std::vector<double> both = dots_.download();
    dot.upload({team_.sum(both[0] + both[1])});
  }

 private:
  using coefficient = std::optional<wn::view<const double>>;

  [[nodiscard]] wn::view<const double> d() const { return d_.view(box_.n, box_.n); }
  /// The six factors, and then the mass.
  wn::view<double> part(int number) { return {geometry_.data() + number * box_.numbers.size(), box_.shape}; }
  wn::view<double> corners(int axis) {
    return {corners_.data() + axis * corners_.size() / 3, wn::row_major(box_.shape.extent(0), 2, 2, 2)};
  }

  template <class Action>
  void with_geometry(const Action& action) {
    if (!is_trilinear_)
      return action(wn::spectral::factors<double>{part(0), part(1), part(2), part(3), part(4), part(5)}, std::nullopt);
    action(
        wn::spectral::trilinear<double>{nodes_.view(box_.n), weights_.view(box_.n), corners(0), corners(1), corners(2)},
        conductivity_.view(box_.shape));
  }

  /// Sums the copies of each point. Only the outer elements need be ready: `finish_inner` enqueues the others, which
  /// the GPU computes while the message travels. That passes through the host, so any MPI will do.
  void assemble(const wn::view<double>& u, cudaStream_t stream, const std::function<void()>& finish_inner) {
    if (team_.count == 1) return wn::gather_scatter(ctx_, numbering_, u, {.stream = stream});
    const wn::view<double> message = message_.view(message_.size());
    wn::pack_shared(ctx_, numbering_, u, message, {.stream = stream});
    const std::vector<double> sent = message_.download();
    finish_inner();
    wn::gather_scatter(ctx_, numbering_, u, {.stream = stream});
    message_.upload(team_.exchange(sent));
    wn::unpack_shared(ctx_, numbering_, message, u, {.stream = stream});
  }

  const wn::context& ctx_;
  const ranks& team_;
  const mesh& box_;
  bool is_trilinear_;
  wn::global_numbering numbering_;
  field nodes_, weights_, d_, conductivity_, geometry_, corners_;
  wn::buffer<std::int32_t> outer_, inner_;
  field message_, dots_;
};

}  // namespace poisson
