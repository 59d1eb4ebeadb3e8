/// The host helpers of spectral.hpp. They work in long double, so the results are good to a double's last digits.
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "host/support/text.hpp"
#include "warpnest/spectral.hpp"

namespace warpnest::spectral {
namespace {

constexpr int most_nodes = 1024;

void check_count(std::string_view helper, index_t n, index_t least) {
  if (n < least) core::refuse("{}: n is {}, but must be at least {}", helper, n, least);
  if (n > most_nodes)
    core::throw_error(errc::limit_exceeded, "{}: n is {}, and the limit is {}", helper, n, most_nodes);
}

struct legendre {
  long double value = 1, previous = 0;  ///< Of the degree asked for, and of the one below.

  legendre(int degree, long double x) {
    for (int m = 1; m <= degree; ++m)
      previous = std::exchange(value, ((2 * m - 1) * x * value - (m - 1) * previous) / m);
  }
};

/// With P the Legendre polynomials and N = n - 1, the nodes are the roots of x P_N - P_(N-1), whose slope is n P_N.
long double gll_node(int n, int number) {
  if (2 * number >= n) return -gll_node(n, n - 1 - number);
  if (2 * number == n - 1) return 0;
  long double x = -std::cos(std::numbers::pi_v<long double> * number / (n - 1));
  for (int step = 0; step < 10; ++step) {
    const legendre p(n - 1, x);
    x -= (x * p.value - p.previous) / (n * p.value);
  }
  return x;
}

/// The roots of P_n, whose slope there is n (P_(n-1) - x P_n) / (1 - x^2).
long double gauss_node(int n, int number) {
  if (2 * number >= n) return -gauss_node(n, n - 1 - number);
  if (2 * number == n - 1) return 0;
  long double x = -std::cos(std::numbers::pi_v<long double> * (number + 0.75L) / (n + 0.5L));
  for (int step = 0; step < 10; ++step) {
    const legendre p(n, x);
    x -= p.value * (1 - x * x) / (n * (p.previous - x * p.value));
  }
  return x;
}

/// A product of a thousand differences can leave the range of any floating-point type, so it has its own exponent.
struct wide_product {
  long double fraction = 1;
  int exponent = 0;

  void operator*=(long double factor) {
    int more = 0;
    fraction = std::frexp(fraction * factor, &more);
    exponent += more;
  }

  /// This product divided by `other` times `factor`.
  [[nodiscard]] long double over(const wide_product& other, long double factor) const {
    return std::ldexp(fraction / (other.fraction * factor), exponent - other.exponent);
  }
};

double as_entry(std::string_view helper, long double value) {
  if (!(std::abs(value) <= std::numeric_limits<double>::max()))
    core::refuse("{}: an entry is too large for a double; use nodes that cluster at the ends, or fewer", helper);
  return static_cast<double>(value);
}

/// For each node, the product of its differences from the others.
std::vector<wide_product> spreads(std::string_view helper, const std::vector<double>& nodes) {
  check_count(helper, std::ssize(nodes), 1);
  std::vector<wide_product> products(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!std::isfinite(nodes[i])) core::refuse("{}: node {} is not finite", helper, i);
    for (std::size_t l = 0; l < nodes.size(); ++l) {
      if (l > i && nodes[l] == nodes[i]) core::refuse("{}: nodes {} and {} are equal", helper, i, l);
      if (l != i) products[i] *= static_cast<long double>(nodes[i]) - nodes[l];
    }
  }
  return products;
}

}  // namespace

std::vector<double> gll_nodes(int n) {
  check_count("gll_nodes", n, 2);
  std::vector<double> nodes;
  for (int i = 0; i < n; ++i) nodes.push_back(static_cast<double>(gll_node(n, i)));
  return nodes;
}

std::vector<double> gll_weights(int n) {
  check_count("gll_weights", n, 2);
  std::vector<double> weights;
  for (int i = 0; i < n; ++i) {
    const long double p = legendre(n - 1, gll_node(n, i)).value;
    weights.push_back(static_cast<double>(2 / (n * (n - 1) * p * p)));
  }
  return weights;
}

std::vector<double> gauss_nodes(int n) {
  check_count("gauss_nodes", n, 1);
  std::vector<double> nodes;
  for (int i = 0; i < n; ++i) nodes.push_back(static_cast<double>(gauss_node(n, i)));
  return nodes;
}

std::vector<double> gauss_weights(int n) {
  check_count("gauss_weights", n, 1);
  std::vector<double> weights;
  for (int i = 0; i < n; ++i) {
    const long double x = gauss_node(n, i);
    const legendre p(n, x);
    const long double scaled_slope = n * (p.previous - x * p.value);
    weights.push_back(static_cast<double>(2 * (1 - x) * (1 + x) / (scaled_slope * scaled_slope)));
  }
  return weights;
}

std::vector<double> derivative_matrix(const std::vector<double>& nodes) {
  const std::vector<wide_product> spread = spreads("derivative_matrix", nodes);
  const std::size_t n = nodes.size();
  std::vector<double> d(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    long double diagonal = 0;  // A row sums to 0, since a constant has no slope.
    for (std::size_t l = 0; l < n; ++l) {
      if (l == i) continue;
      const long double weight = spread[i].over(spread[l], static_cast<long double>(nodes[i]) - nodes[l]);
      d[i * n + l] = as_entry("derivative_matrix", weight);
      diagonal -= weight;
    }
    d[i * n + i] = as_entry("derivative_matrix", diagonal);
  }
  return d;
}

std::vector<double> interpolation_matrix(const std::vector<double>& nodes, const std::vector<double>& targets) {
  const std::vector<wide_product> spread = spreads("interpolation_matrix", nodes);
  std::vector<double> matrix;
  for (const long double x : targets) {
    if (!std::isfinite(x)) core::refuse("interpolation_matrix: target {} is not finite", matrix.size() / nodes.size());
    wide_product product;
    for (const double node : nodes) product *= x - node;
    for (std::size_t l = 0; l < nodes.size(); ++l)
      matrix.push_back(x == nodes[l] ? 1 : as_entry("interpolation_matrix", product.over(spread[l], x - nodes[l])));
  }
  return matrix;
}

}  // namespace warpnest::spectral
