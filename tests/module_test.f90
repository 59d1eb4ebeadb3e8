! Tests the Fortran module on the reference context, against Fortran's own intrinsics and loops.
! With the argument "stop" it makes a bad call without stat.
program module_test
  use, intrinsic :: iso_c_binding, only: c_loc
  use, intrinsic :: iso_fortran_env, only: dp => real64, sp => real32, int32, int64
  use warpnest
  implicit none
  type(wn_context) :: host
  integer :: failures = 0, stat
  real(dp) :: too_short(2) = 0

  call wn_create_reference_context(host)
  if (command_argument_count() > 0) call wn_axpby(host, whole(3), too_short)
  call products()
  call complex_numbers()
  call unequal_sizes()
  call sections()
  call reductions()
  call locations()
  call overlaps()
  call elements()
  call helmholtz()
  call explicit_sizes()
  call blas_lengths()
  call small_matrices()
  call lines()
  call banded()
  call gather_scatter()
  call fused_update()
  call fields()
  call demagnetising()
  call convolutions()
  call refusals()
  call wn_destroy(host)
  call wn_wait(host, stat)
  call check_refused('the context is a null pointer')
  if (failures > 0) error stop 1
  print '(a)', 'All Fortran tests passed.'

contains

  subroutine check(promise, holds)
    character(*), intent(in) :: promise
    logical, intent(in) :: holds
    if (holds) return
    print '(2a)', 'FAILED: ', promise
    failures = failures + 1
  end subroutine

  subroutine check_refused(message)
    character(*), intent(in) :: message
    character(:), allocatable :: got
    got = wn_last_error()
    call check('the message "'//message//'", not "'//got//'"', &
               stat == wn_invalid_argument .and. index(got, message) > 0)
  end subroutine

  ! Small whole numbers without a pattern, whose sums are exact.
  pure function whole(count)
    integer, intent(in) :: count
    real(dp) :: whole(count)
    integer :: i
    whole = [(modulo(i*i*7 + count, 19) - 9, i=1, count)]
  end function

  subroutine refusals()
    real(dp), allocatable :: a(:, :, :), b(:, :, :), c(:, :, :)
    allocate (a(8, 13, 1000), b(12, 8, 1000), c(8, 8, 1000), source=5.0_dp)
    call wn_gemm(host, a, b, c, stat=stat)
    call check_refused('gemm: b has 12 rows, but a has 13 columns (a is 1000x8x13, b is 1000x12x8, c is 1000x8x8)')
    call wn_gemm(host, a, b, c, trans_a='x', stat=stat)
    call check_refused('must each be N, T or C')
    call wn_sum(host, a, c(:, 1, :), dims=[4], stat=stat)
    call check_refused('from 1 to its rank')
    call check('a refused call leaves its output', all(c == 5))
    call wn_sum(host, a, c(:, 1, :), dims=[2], stat=stat)
    call check('stat is 0 after a good call', stat == wn_success)
  end subroutine

  include 'fortran/dense.inc'
  include 'fortran/arrays.inc'
  include 'fortran/spectral.inc'
  include 'fortran/grids.inc'
end program
