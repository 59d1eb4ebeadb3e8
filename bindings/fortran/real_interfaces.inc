  public :: wn_gemm, wn_contract, wn_norm2, wn_norm2_and_wait, wn_axpby, wn_spectral_sum, wn_spectral_gradient, &
      wn_spectral_laplacian, wn_spectral_interpolate, wn_solve_lines, wn_field_sum, wn_conv, wn_create
  interface wn_gemm
    module procedure gemm, gemm_sized
  end interface
  interface wn_contract
    module procedure contract
  end interface
  interface wn_norm2
    module procedure norm2_of
  end interface
  interface wn_norm2_and_wait
    module procedure norm2_and_wait, norm2_sized
  end interface
  interface wn_axpby
    module procedure axpby, axpby_sized
  end interface
  interface wn_spectral_sum
    module procedure spectral_sum, spectral_sum_sized
  end interface
  interface wn_spectral_gradient
    module procedure gradient, gradient_sized
  end interface
  interface wn_spectral_laplacian
    module procedure laplacian, laplacian_sized, laplacian_interleaved
  end interface
  interface wn_spectral_interpolate
    module procedure interpolate, interpolate_sized
  end interface
  interface wn_solve_lines
    module procedure solve_lines
  end interface
  interface wn_field_sum
    module procedure field_sum, scalar_field_sum
  end interface
  interface wn_conv
    module procedure conv, conv_with_filter
  end interface
  interface wn_create
    module procedure operator_from, tables_from, filter_from
  end interface
  interface wn_dot_and_wait
    module procedure dot_sized
  end interface
  interface wn_weighted_dot_and_wait
    module procedure weighted_dot_sized
  end interface
  interface wn_sum_and_wait
    module procedure sum_sized
  end interface
  interface wn_min_and_wait
    module procedure min_sized
  end interface
  interface wn_max_and_wait
    module procedure max_sized
  end interface
  interface wn_max_abs_and_wait
    module procedure max_abs_sized
  end interface
