#include "bindings/c/boundary.hpp"

#include "host/arrays/geometry.hpp"

#include <bit>

namespace warpnest::c_api {
namespace {

enum class scalar_kind : std::uint64_t { unset, real, integer, at_address, ratio };

/// What a `wn_scalar` holds.
struct scalar_fields {
  std::uint64_t guard;  ///< Only an initialiser such as `.beta = 0` sets it, to a decimal floating-point number.
  scalar_kind kind;
  std::uint64_t value;  ///< The bits of a double or of an integer.
  double imaginary;
  const void* pointer;
  const void* divisor;
};

wn_scalar make_scalar(scalar_kind kind, auto value, const void* pointer = nullptr, const void* divisor = nullptr,
                      double imaginary = 0) {
  return std::bit_cast<wn_scalar>(
      scalar_fields{0, kind, std::bit_cast<std::uint64_t>(value), imaginary, pointer, divisor});
}

/// Whether a decimal64 in binary (BID) encoding is zero: its coefficient is 0, and bits 62 and 61 are not both set.
bool is_decimal_zero(std::uint64_t bits) { return bits << 11U == 0 && (bits >> 61U & 3U) != 3; }

scalar_fields fields_of(const wn_scalar& given) {
  const auto fields = std::bit_cast<scalar_fields>(given);
  const bool is_blank =
      fields.value == 0 && fields.imaginary == 0 && fields.pointer == nullptr && fields.divisor == nullptr;
  if (fields.kind == scalar_kind::unset ? !is_blank || !is_decimal_zero(fields.guard)
                                        : fields.kind > scalar_kind::ratio || fields.guard != 0)
    core::refuse("a factor must come from wn_real, wn_complex, wn_integer, wn_scalar_at or wn_ratio");
  return fields.guard != 0 ? scalar_fields{.kind = scalar_kind::integer} : fields;
}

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
  wn_view made{data, type, rank, {}, {}, 1, 0};
  std::uint64_t stride = 1;  // This overflows only for extents that `layout` rejects.
  for (int step = 0; step < rank && rank <= max_rank; ++step) {
    const int axis = first_is_fastest ? step : rank - 1 - step;
    made.extents[axis] = extents != nullptr ? extents[axis] : -1;
    made.strides[axis] = static_cast<index_t>(stride);
    stride *= std::max<index_t>(made.extents[axis], 1);
  }
  return made;
}

/// The layout of the axes from `first` on. Rejects a view whose rank or strides were left unset.
layout layout_from(const wn_view& given, int first) {
  layout shape(given.rank - first, given.extents + first, given.strides + first);
  if (given.broadcasts != 0) return shape;
  if (given.rank == 0 && given.extents[0] != 0) core::refuse("a view has extents, but its rank is 0");
  for (int axis = first; axis < given.rank; ++axis) {
    if (given.strides[axis] != 0 || given.extents[axis] < 2 || shape.size() == 0) continue;
    core::refuse(
        "the view of {} has no stride for axis {}; make it with wn_row_major, or give its strides, and set broadcasts "
        "if an axis is to repeat",
        core::extents_text(shape), axis);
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
  if (type < WN_F32 || type > WN_BF16)
    core::refuse(
        "an element type is {}, but must be WN_F32, WN_F64, WN_I32, WN_I64, WN_C64, WN_C128, WN_F16 or WN_BF16", type);
  return static_cast<dtype>(type - WN_F32);
}

detail::any_view view_reader::read(const wn_view& given, bool by_pointers) {
  const dtype type = type_of(given.type);
  if (by_pointers && given.rank != 3)
    core::refuse("a batch by pointers has rank {}, but must be (batch, row, column)", given.rank);
  layouts_.push_front(by_pointers ? detail::batch_of(given.extents[0], layout_from(given, 1)) : layout_from(given, 0));
  return {given.data, type, layouts_.front(), by_pointers, given.conjugated != 0 && core::is_complex(type)};
}

std::vector<detail::any_view> view_reader::read(std::span<const wn_view> given, bool by_pointers) {
  std::vector<detail::any_view> all;
  for (const wn_view& each : given) all.push_back(read(each, by_pointers));
  return all;
}

bool is_set(const wn_scalar& given) { return fields_of(given).kind != scalar_kind::unset; }

detail::any_scalar erased(const wn_scalar& given, dtype type, int by_default) {
  const scalar_fields fields = fields_of(given);
  if (fields.imaginary != 0 && !core::is_complex(type))
    core::refuse("a factor has an imaginary part, but the arrays are real");
  return core::accumulator_types::dispatch(core::accumulator_of(type), [&]<class T>(T) {
    switch (fields.kind) {
      case scalar_kind::unset:
        return scalar<T>(by_default).erased();
      case scalar_kind::integer:
        return scalar<T>(std::bit_cast<std::int64_t>(fields.value)).erased();
      case scalar_kind::at_address:
        return scalar<T>(static_cast<const T*>(fields.pointer)).erased();
      case scalar_kind::ratio:
        if constexpr (!std::is_integral_v<T>) {
          return scalar<T>::ratio(static_cast<const T*>(fields.pointer), static_cast<const T*>(fields.divisor),
                                  static_cast<kernels::part_of<T>>(std::bit_cast<double>(fields.value)))
              .erased();
        }
        core::refuse("a ratio needs a floating-point type, but the arrays are {}", core::name_of(type));
      default:
        if constexpr (kernels::is_complex<T>)
          return scalar<T>(std::bit_cast<double>(fields.value), fields.imaginary).erased();
        return scalar<T>(std::bit_cast<double>(fields.value)).erased();
    }
  });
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

wn_view wn_conjugated(wn_view view) {
  view.conjugated = view.conjugated == 0 ? 1 : 0;
  return view;
}

wn_scalar wn_complex(double re, double im) {
  return c_api::make_scalar(c_api::scalar_kind::real, re, nullptr, nullptr, im);
}

wn_scalar wn_real(double value) { return c_api::make_scalar(c_api::scalar_kind::real, value); }

wn_scalar wn_integer(int64_t value) { return c_api::make_scalar(c_api::scalar_kind::integer, value); }

wn_scalar wn_scalar_at(const void* pointer) { return c_api::make_scalar(c_api::scalar_kind::at_address, 0.0, pointer); }

wn_scalar wn_ratio(const void* numerator, const void* denominator, double factor) {
  return c_api::make_scalar(c_api::scalar_kind::ratio, factor, numerator, denominator);
}
