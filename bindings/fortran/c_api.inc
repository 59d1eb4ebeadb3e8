! What the other modules use of warpnest.h, which describes it.
module warpnest_c
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: wn_success, wn_invalid_argument, wn_limit_exceeded, wn_bad_file, wn_no_device, wn_out_of_memory, &
                  wn_compile_failed, wn_cuda_failure, wn_internal_error
    enumerator :: wn_f32 = 1, wn_f64, wn_i32, wn_i64
    enumerator :: wn_strict = 0, wn_tf32x3, wn_tf32
    enumerator :: wn_f4x4 = 0, wn_f2x2, wn_direct
    enumerator :: max_rank = 8
  end enum

  type, bind(c) :: wn_view
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: element_type = 0, rank = 0
    integer(c_int64_t) :: extents(max_rank) = 0, strides(max_rank) = 0
    integer(c_int) :: broadcasts = 0
  end type

  type, bind(c) :: wn_scalar
    private
    integer(c_int64_t) :: opaque(5) = 0
  end type

  type, bind(c) :: wn_options
    integer(c_int), private :: reserved = 0
    type(wn_scalar) :: alpha = wn_scalar(), beta = wn_scalar()
    type(c_ptr) :: stream = c_null_ptr, workspace = c_null_ptr
    type(c_ptr), private :: pin = c_null_ptr  ! These two are for plans, which the module does not make.
    integer(c_int), private :: no_vendor = 0
    integer(c_int) :: precision = wn_strict, by_pointers = 0
    integer(c_int), private :: axis_mask = 0  ! It counts in C's order, so callers give dims.
    integer(c_int) :: reproducible = 0
    type(wn_view) :: segments = wn_view(), mass = wn_view()
    type(wn_scalar) :: mass_factor = wn_scalar()
    type(wn_view) :: scale = wn_view()
    integer(c_int) :: padding = 0, method = wn_f4x4
    integer(c_size_t) :: workspace_limit = 0
  end type

  type, bind(c) :: context_options
    integer(c_int) :: no_tables = 0, no_jit = 0, no_vendor = 0
    type(c_ptr) :: config_dir = c_null_ptr, cache_dir = c_null_ptr
    integer(c_int) :: allow_pageable_memory = 0
  end type

  type, bind(c) :: line_system
    type(wn_view) :: band, gamma
    integer(c_int) :: positive_definite
  end type

  type, bind(c) :: line_sweep
    type(c_ptr) :: with
    integer(c_int) :: axis
  end type

  interface wn_real
    procedure c_real
  end interface
  interface wn_integer
    procedure c_integer
  end interface
  interface wn_scalar_at
    procedure c_scalar_at
  end interface
  interface wn_ratio
    procedure c_ratio
  end interface

  interface
    type(c_ptr) function c_last_error() bind(c, name='wn_last_error')
      import
    end function

    integer(c_int) function c_refuse(message) bind(c, name='wn_detail_refuse')
      import
      character(kind=c_char), intent(in) :: message(*)
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_gpu_available() bind(c, name='wn_gpu_available')
      import
    end function

    integer(c_int) function c_create_context(device, options, made) bind(c, name='wn_create_context')
      import
      integer(c_int), value :: device
      type(context_options), intent(in) :: options
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_create_reference_context(made) bind(c, name='wn_create_reference_context')
      import
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_wait(context) bind(c, name='wn_wait')
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_trim(context) bind(c, name='wn_trim')
      import
      type(c_ptr), value :: context
    end function

    subroutine c_destroy_context(handle) bind(c, name='wn_destroy_context')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_destroy_line_operator(handle) bind(c, name='wn_destroy_line_operator')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_destroy_field_tables(handle) bind(c, name='wn_destroy_field_tables')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_destroy_conv_filter(handle) bind(c, name='wn_destroy_conv_filter')
      import
      type(c_ptr), value :: handle
    end subroutine

    type(wn_view) function c_column_major(data, element_type, rank, extents) bind(c, name='wn_column_major')
      import
      type(c_ptr), value :: data
      integer(c_int), value :: element_type, rank
      integer(c_int64_t), intent(in) :: extents(*)
    end function

    type(wn_scalar) function c_real(number) bind(c, name='wn_real')
      import
      real(c_double), value :: number
    end function

    type(wn_scalar) function c_integer(number) bind(c, name='wn_integer')
      import
      integer(c_int64_t), value :: number
    end function

    type(wn_scalar) function c_scalar_at(address) bind(c, name='wn_scalar_at')
      import
      type(c_ptr), value :: address
    end function

    type(wn_scalar) function c_ratio(numerator, denominator, factor) bind(c, name='wn_ratio')
      import
      type(c_ptr), value :: numerator, denominator
      real(c_double), value :: factor
    end function

    integer(c_int) function c_gemm(context, a, b, c, options) bind(c, name='wn_gemm')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: a, b, c
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_gemm_strided_batched(context, element_type, trans_a, trans_b, m, n, k, alpha, &
        a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch, stream) &
        bind(c, name='wn_gemm_strided_batched')
      import
      type(c_ptr), value :: context, alpha, a, b, beta, c, stream
      integer(c_int), value :: element_type
      integer(c_signed_char), value :: trans_a, trans_b  ! gfortran 12 can pass a character by value wrongly.
      integer(c_int64_t), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, batch
    end function

    integer(c_int) function c_contract(context, subscripts, inputs, count, out, options) bind(c, name='wn_contract')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: subscripts(*)
      type(wn_view), intent(in) :: inputs(*)
      integer(c_int), value :: count
      type(wn_view), value :: out
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_locate(context, op, x, out, options) bind(c, name='wn_detail_locate')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: op
      type(wn_view), value :: x, out
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_reduce(context, op, inputs, count, out, options) bind(c, name='wn_reduce')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: op, count
      type(wn_view), intent(in) :: inputs(*)
      type(wn_view), value :: out
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_reduce_and_wait(context, op, inputs, count, result, options) &
        bind(c, name='wn_reduce_and_wait')
      import
      type(c_ptr), value :: context, result
      integer(c_int), value :: op, count
      type(wn_view), intent(in) :: inputs(*)
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_fill(context, number, y, options) bind(c, name='wn_fill')
      import
      type(c_ptr), value :: context
      type(wn_scalar), value :: number
      type(wn_view), value :: y
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_axpby(context, x, y, options) bind(c, name='wn_axpby')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: x, y
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_spectral_sum(context, d, u, v, w, out, options) bind(c, name='wn_spectral_sum')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: d, u, v, w, out
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_spectral_gradient(context, d, u, ur, us, ut, options) bind(c, name='wn_spectral_gradient')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: d, u, ur, us, ut
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_spectral_laplacian(context, d, u, g, out, options) bind(c, name='wn_spectral_laplacian')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: d, u, out
      type(wn_view), intent(in) :: g(6)
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_spectral_interpolate(context, matrix, u, out, options) &
        bind(c, name='wn_spectral_interpolate')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: matrix, u, out
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_gll(n, nodes, weights) bind(c, name='wn_gll')
      import
      integer(c_int), value :: n
      real(c_double), intent(out) :: nodes(*), weights(*)
    end function

    integer(c_int) function c_derivative_matrix(n, nodes, d) bind(c, name='wn_derivative_matrix')
      import
      integer(c_int), value :: n
      real(c_double), intent(in) :: nodes(*)
      real(c_double), intent(out) :: d(*)
    end function

    integer(c_int) function c_interpolation_matrix(n, nodes, q, targets, matrix) bind(c, name='wn_interpolation_matrix')
      import
      integer(c_int), value :: n, q
      real(c_double), intent(in) :: nodes(*), targets(*)
      real(c_double), intent(out) :: matrix(*)
    end function

    integer(c_int) function c_create_line_operator(context, systems, count, made) &
        bind(c, name='wn_create_line_operator')
      import
      type(c_ptr), value :: context
      type(line_system), intent(in) :: systems(*)
      integer(c_int), value :: count
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_solve_lines(context, sweeps, count, variable_axis, in, out, options) &
        bind(c, name='wn_solve_lines')
      import
      type(c_ptr), value :: context
      type(line_sweep), intent(in) :: sweeps(*)
      integer(c_int), value :: count, variable_axis
      type(wn_view), value :: in, out
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_create_field_tables(context, tables, count, odd, periodic, made) &
        bind(c, name='wn_create_field_tables')
      import
      type(c_ptr), value :: context
      type(wn_view), intent(in) :: tables(*)
      integer(c_int), value :: count
      integer(c_int), intent(in) :: odd(*), periodic(3)
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_create_demag_tables(context, element_type, cells, cell, made) &
        bind(c, name='wn_create_demag_tables')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: element_type
      integer(c_int64_t), intent(in) :: cells(3)
      real(c_double), intent(in) :: cell(3)
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_field_sum(context, tables, m, h, components, options) bind(c, name='wn_field_sum')
      import
      type(c_ptr), value :: context, tables
      type(wn_view), intent(in) :: m(*), h(*)
      integer(c_int), value :: components
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_create_conv_filter(context, w, made) bind(c, name='wn_create_conv_filter')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: w
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function c_conv(context, x, w, y, options) bind(c, name='wn_conv')
      import
      type(c_ptr), value :: context
      type(wn_view), value :: x, w, y
      type(wn_options), intent(in) :: options
    end function

    integer(c_int) function c_conv_with_filter(context, x, w, y, options) bind(c, name='wn_conv_with_filter')
      import
      type(c_ptr), value :: context, w
      type(wn_view), value :: x, y
      type(wn_options), intent(in) :: options
    end function
  end interface

contains

  subroutine set_axes(options, axes)
    type(wn_options), intent(inout) :: options
    integer(c_int), intent(in) :: axes(:)
    options%axis_mask = iany(ibset(0_c_int, axes))
  end subroutine
end module
