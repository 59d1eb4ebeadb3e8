! The Fortran module of warpnest: `use warpnest`. Compile this file with your own compiler, which must have Fortran
! 2018's assumed rank. It includes the other files of its folder. Those in generated/ follow from warpnest.h.

#include "c_api.inc"
#include "handles.inc"
#include "views.inc"

! The procedures that take arrays are written once, and included for each element type. They are bind(c) because
! gfortran then passes a section such as points%x in place, where it would otherwise pass a copy. `ignore_tkr (d)` lets
! nvfortran pass device arrays.

#define ELEMENT integer(c_int64_t)
module warpnest_i64
  use warpnest_views
  implicit none
  private
#include "generated/any_type_interfaces.inc"
  interface index_view
    module procedure view_of
  end interface
  integer(c_int), parameter :: element_type = wn_i64
contains
#include "any_type.inc"
#include "generated/any_type_procedures.inc"
end module
#undef ELEMENT

#define ELEMENT integer(c_int32_t)
module warpnest_i32
  use warpnest_i64, only: index_view => wn_view_of
  use warpnest_views
  implicit none
  private
#include "generated/any_type_interfaces.inc"
  integer(c_int), parameter :: element_type = wn_i32
contains
#include "any_type.inc"
#include "generated/any_type_procedures.inc"
end module
#undef ELEMENT

#define ELEMENT real(c_float)
module warpnest_f32
  use warpnest_i64, only: index_view => wn_view_of
  use warpnest_views
  implicit none
  private
#include "generated/any_type_interfaces.inc"
#include "generated/real_interfaces.inc"
  integer(c_int), parameter :: element_type = wn_f32
contains
#include "any_type.inc"
#include "generated/any_type_procedures.inc"
#include "real.inc"
#include "generated/real_procedures.inc"
end module
#undef ELEMENT

#define ELEMENT real(c_double)
module warpnest_f64
  use warpnest_i64, only: index_view => wn_view_of
  use warpnest_views
  implicit none
  private
#include "generated/any_type_interfaces.inc"
#include "generated/real_interfaces.inc"
  integer(c_int), parameter :: element_type = wn_f64
contains
#include "any_type.inc"
#include "generated/any_type_procedures.inc"
#include "real.inc"
#include "generated/real_procedures.inc"
end module
#undef ELEMENT

module warpnest
  use warpnest_c, only: wn_view, wn_scalar, wn_options, wn_real, wn_integer, wn_scalar_at, wn_ratio, &
                        wn_success, wn_invalid_argument, wn_limit_exceeded, wn_bad_file, wn_no_device, &
                        wn_out_of_memory, wn_compile_failed, wn_cuda_failure, wn_internal_error, &
                        wn_strict, wn_tf32x3, wn_tf32, wn_f4x4, wn_f2x2, wn_direct, wn_f32, wn_f64
  use warpnest_handles, only: wn_context, wn_line_operator, wn_field_tables, wn_conv_filter, wn_gpu_available, &
                              wn_create, wn_create_reference_context, wn_create_demag_tables, wn_destroy, &
                              wn_set_stream, wn_wait, wn_trim, wn_last_error, wn_gll, wn_derivative_matrix, &
                              wn_interpolation_matrix
  use warpnest_i32
  use warpnest_i64
  use warpnest_f32
  use warpnest_f64
  use warpnest_views, only: wn_reduce, wn_op_sum, wn_op_dot, wn_op_weighted_dot, wn_op_norm2, wn_op_min, wn_op_max, &
                            wn_op_max_abs, wn_op_argmin, wn_op_argmax
  implicit none
end module
