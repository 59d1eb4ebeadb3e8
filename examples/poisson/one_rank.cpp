#include <cstdlib>

#include "ranks.hpp"

namespace poisson {

ranks::ranks(int& /*argc*/, char**& /*argv*/) {}
ranks::~ranks() = default;

double ranks::sum(double mine) const { return mine; }
double ranks::max(double mine) const { return mine; }

std::vector<double> ranks::exchange(const std::vector<double>& /*values*/) const { return {}; }

void ranks::abort(int status) const { std::exit(status); }

}  // namespace poisson
