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

std::vector<double> ranks::exchange(const std::vector<double>& values) const {
  std::vector<int> neighbours;
  for (const int other : {number - 1, number + 1}) {
    if (other >= 0 && other < count) neighbours.push_back(other);
  }
  std::vector<double> received(values.size());
  std::vector<MPI_Request> requests(2 * neighbours.size());
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    const int size = static_cast<int>(values.size() / neighbours.size());
    MPI_Irecv(&received[i * size], size, MPI_DOUBLE, neighbours[i], 0, MPI_COMM_WORLD, &requests[2 * i]);
    MPI_Isend(&values[i * size], size, MPI_DOUBLE, neighbours[i], 0, MPI_COMM_WORLD, &requests[2 * i + 1]);
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return received;
}

void ranks::abort(int status) const {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::exit(status);
}

}  // namespace poisson
