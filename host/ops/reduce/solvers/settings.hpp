#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "host/ops/reduce/problem.hpp"

namespace warpnest::ops::reduce {

/// The bytes of a kernel's last argument, which is its reducer. A reducer that has fewer settings takes only the first.
class reducer_settings {
 public:
  reducer_settings(const form& f, const core::call& args) {
    if (core::is_narrow(f.type) && !gives_index(f.op)) append(kernels::narrow_result{f.out_type, 0});
    if (family_of(f.op) != kernels::reduce_family::sum) append(mode_of(f.op));
    if (!f.scaled) return;
    core::accumulator_types::dispatch(core::accumulator_of(f.type), [&]<class T>(T) {
      append(kernels::sum_scaling<T>{1, core::typed<T>(args.alpha), core::typed<T>(args.beta)});
    });
  }

  [[nodiscard]] const void* data() const { return bytes_.data(); }

 private:
  template <class Settings>
  void append(const Settings& more) {
    std::memcpy(bytes_.data() + size_, &more, sizeof more);
    size_ += sizeof more;
  }

  std::array<std::byte, sizeof(kernels::sum_scaling<core::c128>)> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace warpnest::ops::reduce
