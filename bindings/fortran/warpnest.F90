! The Fortran module of warpnest: `use warpnest`. Compile this file with your own compiler, which must have Fortran
! 2018's assumed rank. It includes the other files of its folder. Those in generated/ follow from warpnest.h.

#include "c_api.inc"
#include "handles.inc"
#include "arrays.inc"
#include "views.inc"

! The procedures that take arrays are written once, and included for each element type. They are bind(c) because
! gfortran then passes a section such as points%x in place, where it would otherwise pass a copy. `ignore_tkr (d)` lets
! nvfortran pass device arrays.

#define MAGNITUDE ELEMENT
#define FACTOR(x) wn_integer(int(x, c_int64_t))

module warpnest_i32
#define ELEMENT integer(c_int32_t)
#define TYPE_CODE wn_i32
#include "typed_module.inc"
end module

module warpnest_i64
#define ELEMENT integer(c_int64_t)
#define TYPE_CODE wn_i64
#include "typed_module.inc"
end module

#undef FACTOR
#define FACTOR(x) wn_real(real(x, c_double))
#define DOUBLE_KIND real(c_double)

module warpnest_f32
#define ELEMENT real(c_float)
#define TYPE_CODE wn_f32
#define OTHER_KIND real(c_double)
#include "typed_module.inc"
end module

module warpnest_f64
#define ELEMENT real(c_double)
#define TYPE_CODE wn_f64
#define OTHER_KIND real(c_float)
#include "typed_module.inc"
end module

#undef FACTOR
#undef DOUBLE_KIND
#define FACTOR(x) wn_complex(real(x, c_double), real(aimag(x), c_double))
#define DOUBLE_KIND complex(c_double_complex)
#define IS_COMPLEX

module warpnest_c64
#define ELEMENT complex(c_float_complex)
#define TYPE_CODE wn_c64
#define OTHER_KIND complex(c_double_complex)
#undef MAGNITUDE
#define MAGNITUDE real(c_float)
#include "typed_module.inc"
end module

module warpnest_c128
#define ELEMENT complex(c_double_complex)
#define TYPE_CODE wn_c128
#define OTHER_KIND complex(c_float_complex)
#undef MAGNITUDE
#define MAGNITUDE real(c_double)
#include "typed_module.inc"
end module

module warpnest
  use warpnest_c, only: wn_view, wn_scalar, wn_options, wn_real, wn_complex, wn_integer, wn_scalar_at, wn_ratio, &
                        wn_conjugated, wn_gemm_product, wn_update_step, wn_update_dot, &
                        wn_success, wn_invalid_argument, wn_limit_exceeded, wn_bad_file, wn_no_device, &
                        wn_out_of_memory, wn_compile_failed, wn_cuda_failure, wn_internal_error, &
                        wn_strict, wn_tf32x3, wn_tf32, wn_f4x4, wn_f2x2, wn_direct, wn_lower, wn_upper, wn_f32, wn_f64
  use warpnest_handles, only: wn_context, wn_line_operator, wn_field_tables, wn_conv_filter, wn_gpu_available, &
                              wn_create, wn_create_reference_context, wn_create_demag_tables, wn_destroy, &
                              wn_set_stream, wn_wait, wn_trim, wn_last_error, wn_gll, wn_gauss, wn_derivative_matrix, &
                              wn_interpolation_matrix, wn_newell_tensor, wn_unequal_batch, wn_global_numbering
  use warpnest_arrays, only: wn_view_of => view_of
  use warpnest_i32
  use warpnest_i64
  use warpnest_f32
  use warpnest_f64
  use warpnest_c64
  use warpnest_c128
  use warpnest_views, only: wn_reduce, wn_op_sum, wn_op_dot, wn_op_weighted_dot, wn_op_norm2, wn_op_min, wn_op_max, &
                            wn_op_max_abs, wn_op_argmin, wn_op_argmax, wn_update
  implicit none
end module
