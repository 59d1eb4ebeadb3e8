#include "bindings/c/boundary.hpp"

#include <bit>

namespace warpnest::c_api {
namespace {

enum class scalar_kind : std::uint64_t { unset, real, integer, at_address, ratio };

/// What a `wn_scalar` holds.
struct scalar_fields {
  std::uint64_t guard;  ///< Only an initialiser such as `.beta = 0` sets it, to a decimal floating-point number.
  scalar_kind kind;
  std::uint64_t value;  ///< The bits of a double or of an integer.
  const void* pointer;
  const void* divisor;
};

wn_scalar make_scalar(scalar_kind kind, auto value, const void* pointer = nullptr, const void* divisor = nullptr) {
  return std::bit_cast<wn_scalar>(scalar_fields{0, kind, std::bit_cast<std::uint64_t>(value), pointer, divisor});
}

/// In the binary encoding of decimal64, these are a zero's bits of the coefficient, and of the forms that have none.
bool is_decimal_zero(std::uint64_t bits) { return bits << 11U == 0 && (bits >> 61U & 3U) != 3; }

scalar_fields fields_of(const wn_scalar& given) {
  const auto fields = std::bit_cast<scalar_fields>(given);
  const bool is_blank = fields.value == 0 && fields.pointer == nullptr && fields.divisor == nullptr;
  if (fields.kind == scalar_kind::unset ? !is_blank || !is_decimal_zero(fields.guard)
                                        : fields.kind > scalar_kind::ratio || fields.guard != 0)
    core::refuse("a factor must come from wn_real, wn_integer, wn_scalar_at or wn_ratio");
  return fields.guard != 0 ? scalar_fields{.kind = scalar_kind::integer} : fields;
}

/// An option that is for one operation alone.
struct own_option {
  std::string_view name, op;
  std::size_t (*value)(const wn_options&);
};

template <auto Member>
std::size_t number_in(const wn_options& options) {
  return options.*Member;
}

constexpr std::array<own_option, 7> own_options{{{"precision", "gemm", number_in<&wn_options::precision>},
                                                 {"by_pointers", "gemm", number_in<&wn_options::by_pointers>},
                                                 {"axis_mask", "reduce", number_in<&wn_options::axis_mask>},
                                                 {"reproducible", "reduce", number_in<&wn_options::reproducible>},
                                                 {"padding", "conv", number_in<&wn_options::padding>},
                                                 {"method", "conv", number_in<&wn_options::method>},
                                                 {"workspace_limit", "conv", number_in<&wn_options::workspace_limit>}}};

constexpr std::array optional_inputs{std::pair("segments", &wn_options::segments), std::pair("mass", &wn_options::mass),
                                     std::pair("scale", &wn_options::scale)};

thread_local std::string last_message;

wn_status fail(wn_status status, const char* message) noexcept {
  try {
    last_message = message;
  } catch (const std::bad_alloc&) {
    last_message.clear();
  }
  return status;
}

wn_view packed(const void* data, int type, int rank, const int64_t* extents, bool first_is_fastest) {
  wn_view made{data, type, rank, {}, {}, 1};
  std::uint64_t stride = 1;  // It wraps round only for extents that a layout refuses.
  for (int step = 0; step < rank && rank <= max_rank; ++step) {
    const int axis = first_is_fastest ? step : rank - 1 - step;
    made.extents[axis] = extents != nullptr ? extents[axis] : -1;
    made.strides[axis] = static_cast<index_t>(stride);
    stride *= std::max<index_t>(made.extents[axis], 1);
  }
  return made;
}

/// The axes from `first` on. Refuses a view whose rank or strides were left out.
layout layout_from(const wn_view& given, int first) {
  layout shape(given.rank - first, given.extents + first, given.strides + first);
  if (given.broadcasts != 0) return shape;
  if (given.rank == 0 && given.extents[0] != 0) core::refuse("a view has extents, but its rank is 0");
  for (int axis = first; axis < given.rank; ++axis) {
    if (given.strides[axis] != 0 || given.extents[axis] < 2 || shape.size() == 0) continue;
    core::refuse("the view of ", core::extents_text(shape), " has no stride for axis ", axis,
                 "; make it with wn_row_major, or give its strides, and set broadcasts if an axis is to repeat");
  }
  return shape;
}

}  // namespace

wn_status caught() noexcept {
  static_assert(static_cast<int>(errc::invalid_argument) == WN_INVALID_ARGUMENT &&
                static_cast<int>(errc::cuda_failure) == WN_CUDA_FAILURE);
  try {
    throw;
  } catch (const error& cause) {
    return fail(static_cast<wn_status>(cause.code()), cause.what());
  } catch (const std::bad_alloc&) {
    return fail(WN_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& cause) {
    return fail(WN_INTERNAL_ERROR, cause.what());
  } catch (...) {
    return fail(WN_INTERNAL_ERROR, "an unknown exception");
  }
}

dtype type_of(int type) {
  if (type < WN_F32 || type > WN_I64)
    core::refuse("an element type is ", type, ", but must be WN_F32, WN_F64, WN_I32 or WN_I64");
  return static_cast<dtype>(type - WN_F32);
}

layout layout_of(const wn_view& given) { return layout_from(given, 0); }

layout member_layout(const wn_view& given) {
  if (given.rank != 3)
    core::refuse("gemm: a batch by pointers has rank ", given.rank, ", but must be (batch, row, column)");
  return layout_from(given, 1);
}

layout layout_by_pointers(const wn_view& given) { return detail::batch_of(given.extents[0], member_layout(given)); }

dtype real_type(std::string_view op, int type) {
  const dtype element = type_of(type);
  core::require_real(core::cat(op, ": an array"), element);
  return element;
}

void require_type(std::string_view op, const wn_view& given, dtype expected) {
  if (type_of(given.type) == expected) return;
  core::refuse(op, ": the array of ", core::extents_text(layout_of(given)), " is ", core::name_of(type_of(given.type)),
               ", but must be ", core::name_of(expected));
}

erased_views::erased_views(std::span<const wn_view> given, layout (*read)(const wn_view&)) {
  layouts.reserve(given.size());
  views.reserve(given.size());
  for (const wn_view& each : given) views.emplace_back(each.data, type_of(each.type), layouts.emplace_back(read(each)));
}

int alignment_of(std::initializer_list<wn_view> views) { return erased_views(views).alignment(); }

bool is_set(const wn_scalar& given) { return fields_of(given).kind != scalar_kind::unset; }

detail::any_scalar erased(const wn_scalar& given, dtype type, int by_default) {
  const scalar_fields fields = fields_of(given);
  return core::with_type(type, [&]<class T>(T) {
    switch (fields.kind) {
      case scalar_kind::unset:
        return scalar<T>(by_default).erased();
      case scalar_kind::integer:
        return scalar<T>(std::bit_cast<std::int64_t>(fields.value)).erased();
      case scalar_kind::at_address:
        return scalar<T>(static_cast<const T*>(fields.pointer)).erased();
      case scalar_kind::ratio:
        if constexpr (std::is_floating_point_v<T>) {
          return scalar<T>::ratio(static_cast<const T*>(fields.pointer), static_cast<const T*>(fields.divisor),
                                  static_cast<T>(std::bit_cast<double>(fields.value)))
              .erased();
        }
        core::refuse("a ratio needs f32 or f64, but the arrays are ", core::name_of(type));
      default:
        return scalar<T>(std::bit_cast<double>(fields.value)).erased();
    }
  });
}

detail::any_options run_options_of(const signature& takes, const wn_options& options) {
  if (options.reserved != 0) core::refuse("the members of wn_options must be given by name, as in .alpha = wn_real(2)");
  const bool has_mass = takes.factors == scaling::mass_factor;
  if (takes.factors < scaling::alpha && is_set(options.alpha)) core::refuse(takes.op, " takes no alpha");
  if (takes.factors <= scaling::alpha && is_set(options.beta)) core::refuse(takes.op, " takes no beta");
  if (!has_mass && is_set(options.mass_factor)) core::refuse(takes.op, " takes no mass_factor");
  for (const own_option& each : own_options) {
    if (each.op != takes.op && each.value(options) != 0) core::refuse(takes.op, " takes no ", each.name);
  }
  for (const auto& [name, member] : optional_inputs) {
    if (member != takes.optional_input && is_given(options.*member)) core::refuse(takes.op, " takes no ", name);
  }
  return {erased(has_mass ? options.mass_factor : options.alpha, takes.type, 1),
          erased(options.beta, takes.type, takes.factors == scaling::accumulating ? 1 : 0),
          static_cast<cudaStream_t>(options.stream), options.workspace};
}

wn_options options_for_run(const wn_plan& plan, wn_options given) {
  const wn_options& planned = plan.planned;
  const auto too_late = [&](std::string_view name) {
    core::refuse(plan.takes.op, ": ", name, " is not what the plan was made with");
  };
  for (const own_option& each : own_options) {
    if (each.value(given) != 0 && each.value(given) != each.value(planned)) too_late(each.name);
  }
  if (given.pin != nullptr && given.pin != plan.pin) too_late("pin");
  if (given.no_vendor != 0 && planned.no_vendor == 0) too_late("no_vendor");
  if (given.stream == nullptr) given.stream = planned.stream;
  for (const auto factor : {&wn_options::alpha, &wn_options::beta, &wn_options::mass_factor}) {
    if (!is_set(given.*factor)) given.*factor = planned.*factor;
  }
  return given;
}

request::request(const wn_context* handle, const wn_options* given, wn_plan** made)
    : where(context_of(handle)), options(given != nullptr ? *given : wn_options{}), made_(made) {
  if (!plans() && (options.pin != nullptr || options.no_vendor != 0))
    core::refuse("pin and no_vendor are for making a plan; for every call, make the context with no_vendor");
  if (plans() && (options.stream != nullptr || options.workspace != nullptr))
    core::refuse("a plan keeps no stream and no workspace; give them to each wn_run");
  options.stream = stream_of(handle, options.stream);
}

plan_options request::planning() const { return {options.pin != nullptr ? options.pin : "", options.no_vendor == 0}; }

void request::deliver(core::shared_plan state, const signature& takes, std::shared_ptr<const void> constants) const {
  run_options_of(takes, options);
  std::string explanation = core::explain(state->report());
  *made_ = new wn_plan{
      std::move(state), takes, std::move(constants), options, planning().pin, std::move(explanation), {}, {}};
}

}  // namespace warpnest::c_api

namespace c_api = warpnest::c_api;

const char* wn_last_error() { return c_api::last_message.c_str(); }

wn_status wn_detail_refuse(const char* message) {
  return c_api::fail(WN_INVALID_ARGUMENT, message != nullptr ? message : "");
}

wn_view wn_row_major(const void* data, int type, int rank, const int64_t* extents) {
  return c_api::packed(data, type, rank, extents, false);
}

wn_view wn_column_major(const void* data, int type, int rank, const int64_t* extents) {
  return c_api::packed(data, type, rank, extents, true);
}

wn_scalar wn_real(double value) { return c_api::make_scalar(c_api::scalar_kind::real, value); }

wn_scalar wn_integer(int64_t value) { return c_api::make_scalar(c_api::scalar_kind::integer, value); }

wn_scalar wn_scalar_at(const void* pointer) { return c_api::make_scalar(c_api::scalar_kind::at_address, 0.0, pointer); }

wn_scalar wn_ratio(const void* numerator, const void* denominator, double factor) {
  return c_api::make_scalar(c_api::scalar_kind::ratio, factor, numerator, denominator);
}
