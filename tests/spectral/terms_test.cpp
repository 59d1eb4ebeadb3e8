/// The terms of a solver's equations against known answers.
#include <numeric>
#include <random>

#include "tests/support/support.hpp"

namespace test {
namespace {

namespace spectral = wn::spectral;
using numbers = std::vector<double>;

numbers random_numbers(std::size_t count, int seed) {
  std::mt19937 generator(seed);
  numbers all(count);
  for (double& each : all) each = std::uniform_real_distribution(-1.0, 1.0)(generator);
  return all;
}

double sum_of(const numbers& all) { return std::accumulate(all.begin(), all.end(), 0.0); }

/// Two elements of n Lobatto points along each axis. The second is the first, moved.
struct two_elements {
  using map = std::function<std::array<double, 3>(double r, double s, double t)>;

  two_elements(const wn::context& on, int points, const map& position)
      : ctx(on),
        n(points),
        shape(wn::row_major(2, n, n, n)),
        nodes(on, spectral::gll_nodes(n)),
        weights(on, spectral::gll_weights(n)),
        d(on, spectral::derivative_matrix(spectral::gll_nodes(n))),
        stored(on, 7 * shape.size()) {
    const numbers at = spectral::gll_nodes(n);
    for (int axis = 0; axis < 3; ++axis) {
      numbers values;
      for (int p = 0; p < shape.size(); ++p)
        values.push_back(position(at[p % n], at[p / n % n], at[p / n / n % n])[axis] + (p < n * n * n ? 0 : 3));
      coordinates.emplace_back(on, values);
    }
    spectral::geometry(ctx, matrix(), {x(0), x(1), x(2)}, weights.view(n),
                       {part(0), part(1), part(2), part(3), part(4), part(5)}, part(6));
  }

  [[nodiscard]] wn::view<const double> matrix() const { return d.view(n, n); }
  [[nodiscard]] wn::view<const double> x(int axis) const { return coordinates[axis].view(shape); }
  wn::view<double> part(int number) { return {stored.data() + number * shape.size(), shape}; }
  spectral::factors<double> factors() { return {part(0), part(1), part(2), part(3), part(4), part(5)}; }
  [[nodiscard]] spectral::trilinear<double> corners() const {
    const auto ends = [&](int axis) {
      return x(axis).sliced(1, 0, n, n - 1).sliced(2, 0, n, n - 1).sliced(3, 0, n, n - 1);
    };
    return {nodes.view(n), weights.view(n), ends(0), ends(1), ends(2)};
  }
  [[nodiscard]] wn::buffer<double> field(int seed) const { return {ctx, random_numbers(shape.size(), seed)}; }

  wn::context ctx;
  int n;
  wn::layout shape;
  wn::buffer<double> nodes, weights, d, stored;
  std::vector<wn::buffer<double>> coordinates;
};

std::array<double, 3> twisted(double r, double s, double t) {
  return {r + 0.2 * s + 0.1 * s * t, 2 * s + 0.15 * r * t * s - 0.1 * t, 0.5 * t + 0.1 * r * s};
}

TEST_CASE("Gauss's nodes integrate polynomials up to degree 2n - 1") {
  CHECK_THAT(spectral::gauss_nodes(3), near({-std::sqrt(0.6), 0, std::sqrt(0.6)}, 1e-16));
  CHECK_THAT(spectral::gauss_weights(3), near({5.0 / 9, 8.0 / 9, 5.0 / 9}, 2e-16));
  const int n = GENERATE(1, 2, 12, 1024);
  const numbers nodes = spectral::gauss_nodes(n), weights = spectral::gauss_weights(n);
  double integral = 0;
  for (int i = 0; i < n; ++i) integral += weights[i] * std::pow(nodes[i], 2 * n - 2);
  CHECK(std::abs(integral * (2 * n - 1) / 2 - 1) < 1e-15 * n);
}

TEST_CASE("a sheared element has its volume as its mass, and each coordinate has that as its energy") {
  two_elements mesh(GENERATE(runnable_contexts()), 4,
                    [](double r, double s, double t) { return std::array{2 * r + s, 3 * s + t, 0.5 * t}; });
  const numbers all = mesh.stored.download();
  CHECK(std::abs(sum_of({all.end() - mesh.shape.size(), all.end()}) - 2 * 24) < 1e-12);
  auto out = mesh.field(0), dot = upload(mesh.ctx, {nan});
  const wn::view<double> result = out.view(mesh.shape);
  for (int axis = 0; axis < 3; ++axis) {
    spectral::helmholtz(mesh.ctx, mesh.matrix(), {mesh.x(axis)}, mesh.factors(), {result},
                        {.h1 = 5, .dot = dot.view()});
    CHECK_THAT(dot.download(), near({5 * 2 * 24}, 1e-10));
  }
}

TEST_CASE("the Helmholtz operator is the Laplacian of scaled factors, with a mass term, alpha and beta") {
  two_elements mesh(GENERATE(runnable_contexts()), 5, twisted);
  const wn::layout& shape = mesh.shape;
  const auto u = mesh.field(1), v = mesh.field(2), h1 = mesh.field(3), h2 = mesh.field(4),
             half = upload(mesh.ctx, {0.5});
  auto first = mesh.field(5), second = mesh.field(6), expected = mesh.field(0);
  spectral::helmholtz(mesh.ctx, mesh.matrix(), {u.view(shape), v.view(shape)}, mesh.factors(),
                      {first.view(shape), second.view(shape)},
                      {.h1 = half.data(),
                       .h1_field = h1.view(shape),
                       .mass = mesh.part(6),
                       .h2 = 3,
                       .h2_field = h2.view(shape),
                       .alpha = 2,
                       .beta = -1});

  numbers scaled = mesh.stored.download();
  const numbers by_h1 = h1.download(), by_h2 = h2.download();
  for (index_t i = 0; i < std::ssize(scaled); ++i)
    scaled[i] *= i < 6 * shape.size() ? by_h1[i % shape.size()] : 6 * by_h2[i % shape.size()];
  mesh.stored.upload(scaled);
  spectral::laplacian(mesh.ctx, mesh.matrix(), v.view(shape), mesh.factors(), expected.view(shape),
                      {.mass = mesh.part(6)});
  wn::axpby(mesh.ctx, mesh.field(6).view(shape), expected.view(shape), {.alpha = -1});
  CHECK_THAT(second.download(), near(expected.download(), 1e-12));
}

TEST_CASE("a trilinear element gives the results of stored factors made from its points") {
  two_elements mesh(GENERATE(runnable_contexts()), GENERATE(2, 6), twisted);
  const wn::layout& shape = mesh.shape;
  const auto u = mesh.field(1);
  auto stored = mesh.field(2), recomputed = mesh.field(3);
  spectral::helmholtz(mesh.ctx, mesh.matrix(), {u.view(shape)}, mesh.factors(), {stored.view(shape)},
                      {.mass = mesh.part(6), .h2 = 7});
  spectral::helmholtz(mesh.ctx, mesh.matrix(), {u.view(shape)}, mesh.corners(), {recomputed.view(shape)}, {.h2 = 7});
  CHECK_THAT(recomputed.download(), near(stored.download(), 1e-12));
  spectral::diagonal(mesh.ctx, mesh.matrix(), mesh.factors(), stored.view(shape));
  spectral::diagonal(mesh.ctx, mesh.matrix(), mesh.corners(), recomputed.view(shape));
  CHECK_THAT(recomputed.download(), near(stored.download(), 1e-12));
}

TEST_CASE("the diagonal is the operator's result on each unit vector") {
  two_elements mesh(GENERATE(runnable_contexts()), 3, twisted);
  const wn::layout& shape = mesh.shape;
  const auto h1 = mesh.field(1);
  const spectral::helmholtz_options<double> options{.h1_field = h1.view(shape), .mass = mesh.part(6), .h2 = 2};
  auto unit = mesh.field(0), out = mesh.field(0);
  numbers expected;
  for (index_t point = 0; point < shape.size(); ++point) {
    numbers values(shape.size());
    values[point] = 1;
    unit.upload(values);
    spectral::helmholtz(mesh.ctx, mesh.matrix(), {unit.view(shape)}, mesh.factors(), {out.view(shape)}, options);
    expected.push_back(out.download()[point]);
  }
  spectral::diagonal(mesh.ctx, mesh.matrix(), mesh.factors(), out.view(shape), options);
  CHECK_THAT(out.download(), near(expected, 1e-13));
}

TEST_CASE("an inverted or flat element gives NaN") {
  const double height = GENERATE(-1.0, 0.0);
  two_elements mesh(GENERATE(runnable_contexts()), 2,
                    [=](double r, double s, double t) { return std::array{r, s, height * t}; });
  const auto is_nan = [](double value) { return std::isnan(value); };
  CHECK(std::ranges::all_of(mesh.stored.download(), is_nan));
  auto out = mesh.field(0);
  spectral::helmholtz(mesh.ctx, mesh.matrix(), {mesh.x(0)}, mesh.corners(), {out.view(mesh.shape)});
  CHECK(std::ranges::all_of(out.download(), is_nan));
}

TEST_CASE("a list of elements leaves the others alone, and an empty one gives a dot of 0") {
  two_elements mesh(GENERATE(runnable_contexts()), 3, twisted);
  const wn::layout& shape = mesh.shape;
  const wn::buffer<std::int32_t> list(mesh.ctx, std::vector{1});
  const auto u = mesh.field(1);
  auto whole = mesh.field(2), out = mesh.field(2), dot = upload(mesh.ctx, {nan});
  spectral::helmholtz(mesh.ctx, mesh.matrix(), {u.view(shape)}, mesh.corners(), {whole.view(shape)});
  numbers expected = whole.download();
  std::copy_n(out.download().begin(), 27, expected.begin());
  for (const int count : {1, 0}) {
    spectral::helmholtz(mesh.ctx, mesh.matrix(), {u.view(shape)}, mesh.corners(), {out.view(shape)},
                        {.elements = list.view(count), .dot = dot.view()});
    CHECK_THAT(out.download(), near(expected, 1e-13));
    const double energy = std::inner_product(expected.begin() + 27, expected.end(), u.download().begin() + 27, 0.0);
    CHECK_THAT(dot.download(), near({count * energy}, 1e-12));
  }
}

TEST_CASE("advection of a coordinate by the fine weights along its axis gives the Lobatto weights' product") {
  two_elements mesh(GENERATE(runnable_contexts()), 4, [](double r, double s, double t) { return std::array{r, s, t}; });
  constexpr int q = 6;
  const numbers fine = spectral::gauss_nodes(q), weights = spectral::gauss_weights(q);
  numbers products;
  for (int p = 0; p < 2 * q * q * q; ++p)
    products.push_back(weights[p % q] * weights[p / q % q] * weights[p / q / q % q]);
  const auto j = upload(mesh.ctx, spectral::interpolation_matrix(spectral::gll_nodes(4), fine));
  const auto d = upload(mesh.ctx, spectral::derivative_matrix(fine));
  const auto along = upload(mesh.ctx, products), zero = upload(mesh.ctx, numbers(products.size()));
  const numbers all = mesh.stored.download(), mass(all.end() - mesh.shape.size(), all.end());
  for (int axis = 0; axis < 3; ++axis) {
    std::vector c(3, zero.view(2, q, q, q));
    c[axis] = along.view(2, q, q, q);
    std::array out{mesh.field(0), mesh.field(0), mesh.field(0)};
    spectral::advect(mesh.ctx, j.view(q, 4), d.view(q, q), {mesh.x(0), mesh.x(1), mesh.x(2)}, c,
                     {out[0].view(mesh.shape), out[1].view(mesh.shape), out[2].view(mesh.shape)});
    for (int component = 0; component < 3; ++component)
      CHECK_THAT(out[component].download(), near(component == axis ? mass : numbers(mass.size()), 1e-13));
  }
}

TEST_CASE("the 2D operators are the contractions that define them") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const wn::layout shape = wn::row_major(7, 3, 3), fine = wn::row_major(7, 4, 4);
  const auto matrix = upload(ctx, random_numbers(12, 0)), given = upload(ctx, random_numbers(5 * shape.size(), 1));
  const auto in = [&](int number) { return wn::view{given.data() + number * shape.size(), shape}; };
  const wn::view<const double> d = matrix.view(3, 3), j = matrix.view(4, 3);
  auto found = upload(ctx, numbers(fine.size())), expected = upload(ctx, numbers(fine.size()));
  wn::buffer<double> r(ctx, shape.size()), s(ctx, shape.size());
  const wn::view<double> sum = expected.view(shape);

  spectral::sum_2d(ctx, d, in(0), in(1), found.view(shape));
  wn::contract(ctx, "il,ejl->eji", {d, in(0)}, sum);
  wn::contract(ctx, "jl,eli->eji", {d, in(1)}, sum, {.beta = 1});
  CHECK_THAT(found.download(), near(expected.download(), 1e-14));

  spectral::gradient_2d(ctx, d, in(0), r.view(shape), s.view(shape));
  spectral::laplacian_2d(ctx, d, in(0), {in(2), in(3), in(4)}, found.view(shape));
  wn::contract(ctx, "li,ejl,ejl->eji", {d, in(2), r.view(shape)}, sum);
  wn::contract(ctx, "li,ejl,ejl->eji", {d, in(3), s.view(shape)}, sum, {.beta = 1});
  wn::contract(ctx, "lj,eli,eli->eji", {d, in(3), r.view(shape)}, sum, {.beta = 1});
  wn::contract(ctx, "lj,eli,eli->eji", {d, in(4), s.view(shape)}, sum, {.beta = 1});
  CHECK_THAT(found.download(), near(expected.download(), 1e-14));

  const spectral::term_plan<double> refine(
      ctx, {spectral::term::interpolate_2d, {.interpolation = j.layout(), .u = {shape}, .out = {fine}}});
  refine({.interpolation = j, .u = {in(0)}, .out = {found.view(fine)}});
  wn::contract(ctx, "ai,bj,eji->eba", {j, j, in(0)}, expected.view(fine));
  CHECK_THAT(found.download(), near(expected.download(), 1e-14));
  CHECK_THAT(message_of([&] { refine({.interpolation = j, .u = {in(0)}, .out = {found.view(fine)}}, {.beta = 1}); }),
             ContainsSubstring("interpolate_2d takes no beta"));
  CHECK_THAT(message_of([&] { refine({.interpolation = j, .d = d}); }), ContainsSubstring("interpolate_2d takes no d"));
}

TEST_CASE("the Helmholtz operator names the argument that is wrong, and leaves its output alone") {
  two_elements mesh(wn::context::reference(), 3, twisted);
  const wn::layout& shape = mesh.shape;
  auto out = mesh.field(0);
  const wn::buffer<std::int32_t> list(mesh.ctx, std::vector{1, 1, 2});
  const auto refusal = [&](const std::vector<wn::view<const double>>& u, const auto& geometry,
                           const spectral::helmholtz_options<double>& options) {
    return message_of([&] { spectral::helmholtz(mesh.ctx, mesh.matrix(), u, geometry, {out.view(shape)}, options); });
  };
  const std::vector u{mesh.x(0)};
  CHECK_THAT(refusal(u, mesh.factors(), {.h2 = 1}), ContainsSubstring("h2 multiplies the mass, so pass mass too"));
  CHECK_THAT(refusal(u, mesh.corners(), {.mass = mesh.part(6)}), ContainsSubstring("have their own"));
  CHECK_THAT(refusal({u[0], u[0]}, mesh.factors(), {}), ContainsSubstring("u has 2 components, but out has 1"));
  CHECK_THAT(refusal(u, mesh.factors(), {.h1_field = u[0].sliced(0, 0, 1)}),
             ContainsSubstring("h1_field is 1x3x3x3, but must be 2x3x3x3"));
  CHECK_THAT(refusal(u, mesh.factors(), {.elements = list.view(2)}), ContainsSubstring("already listed"));
  CHECK_THAT(refusal(u, mesh.factors(), {.elements = list.view(3).sliced(0, 2, 3)}),
             ContainsSubstring("elements[0] is 2, but must be from 0 to 1"));
  CHECK_THAT(refusal(u, mesh.factors(), {.dot = mesh.nodes.view(3)}), ContainsSubstring("dot is 3, but must be one"));
  CHECK_THAT(refusal(u, mesh.factors(), {.h1 = out.data()}), ContainsSubstring("shares memory with h1"));
  CHECK_THAT(refusal({out.view(shape)}, mesh.factors(), {}), ContainsSubstring("shares memory with u"));
  CHECK(out.download() == mesh.field(0).download());
}

TEST_CASE("a plan with every optional array of the Helmholtz operator at once is refused") {
  const wn::layout field = wn::row_major(2, 3, 3, 3), axis = wn::row_major(3);
  const std::vector three(3, field);
  const spectral::term_problem everything{spectral::term::helmholtz,
                                          {.d = wn::row_major(3, 3),
                                           .u = three,
                                           .g = std::vector(6, field),
                                           .nodes = axis,
                                           .weights = axis,
                                           .corners = std::vector(3, wn::row_major(2, 2, 2, 2)),
                                           .h1_field = field,
                                           .mass = field,
                                           .out = three,
                                           .dot = wn::layout()}};
  CHECK_THAT(message_of([&] { spectral::term_plan<double>(wn::context::reference(), everything); }),
             ContainsSubstring("21 arrays came"));
}

TEST_CASE("a GPU skips a listed element that is out of range, and makes the dot NaN", "[gpu]") {
  two_elements mesh(gpu(), 3, twisted);
  const wn::buffer<std::int32_t> list(mesh.ctx, std::vector{-1, 2});
  auto out = mesh.field(0), dot = upload(mesh.ctx, {0});
  spectral::helmholtz(mesh.ctx, mesh.matrix(), {mesh.x(0)}, mesh.factors(), {out.view(mesh.shape)},
                      {.elements = list.view(2), .dot = dot.view()});
  CHECK(out.download() == mesh.field(0).download());
  CHECK(std::isnan(dot.download().front()));
}

}  // namespace
}  // namespace test
