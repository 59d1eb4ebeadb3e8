/// The processes that share the mesh. There is one in `poisson`, and MPI's ranks in `poisson_mpi`.
#pragma once

#include <vector>

namespace poisson {

class ranks {
 public:
  ranks(int& argc, char**& argv);
  ~ranks();  // NOLINT(performance-trivially-destructible): MPI's has work to do.
  ranks(const ranks&) = delete;
  ranks& operator=(const ranks&) = delete;

  [[nodiscard]] double sum(double mine) const;
  [[nodiscard]] double max(double mine) const;
  /// Sends an equal part of the values to each neighbour, the lower rank first, and returns what they sent back.
  [[nodiscard]] std::vector<double> exchange(const std::vector<double>& values) const;
  /// Ends them all, since the others may be waiting for this one.
  [[noreturn]] void abort(int status) const;

  int number = 0;
  int count = 1;
  int local_number = 0;  ///< Among those of this node.
};

}  // namespace poisson
