#include "host/arrays/element_types.hpp"

#include "host/support/text.hpp"

namespace warpnest::core {

void refuse_type(std::string_view what, dtype type, const std::vector<dtype>& allowed) {
  std::vector<std::string_view> names;
  for (const dtype each : allowed) names.push_back(name_of(each));
  const std::string choice = names.size() > 2 ? "one of " + join(names, ", ") : join(names, " or ");
  refuse("{} is {}, but must be {}", what, name_of(type), choice);
}

detail::any_scalar one_of(dtype type) {
  return number_types::dispatch(type, []<class T>(T) { return scalar<T>(1).erased(); });
}

bool is_host_zero(dtype type, const detail::any_scalar& scalar) {
  return scalar.pointer == nullptr &&
         number_types::dispatch(type, [&]<class T>(T) { return typed<T>(scalar).value == kernels::accumulator<T>{}; });
}

}  // namespace warpnest::core
