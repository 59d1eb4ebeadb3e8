#include <mpi.h>

#include <cstdlib>

#include "ranks.hpp"

namespace poisson {
namespace {

double all_reduced(double value, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return value;
}

}  // namespace

ranks::ranks(int& argc, char**& argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &number);
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local_number);
  MPI_Comm_free(&node);
}

ranks::~ranks() { MPI_Finalize(); }

double ranks::sum(double mine) const { return all_reduced(mine, MPI_SUM); }
double ranks::max(double mine) const { return all_reduced(mine, MPI_MAX); }

std::vector<double> ranks::shift(const std::vector<double>& values, int step) const {
  const auto rank = [this](int other) { return other >= 0 && other < count ? other : MPI_PROC_NULL; };
  const int size = static_cast<int>(values.size());
  std::vector<double> received(values.size());
  MPI_Sendrecv(values.data(), size, MPI_DOUBLE, rank(number + step), 0, received.data(), size, MPI_DOUBLE,
               rank(number - step), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return received;
}

void ranks::abort(int status) const {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::exit(status);
}

}  // namespace poisson
