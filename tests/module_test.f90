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

  subroutine products()
    real(dp) :: a(3, 4, 2), b(4, 5, 2), c(3, 5, 2), x(4, 2), y(3, 2), square(4, 4)
    real(sp) :: single(3, 5)
    integer :: i
    a = reshape(whole(24), shape(a))
    b = reshape(whole(40), shape(b))
    x = reshape(whole(8), shape(x))
    c = 1
    call wn_gemm(host, a, b, c, alpha=2.0_dp, beta=3.0_dp)
    call check('gemm is matmul for each matrix', all([(c(:, :, i) == 2*matmul(a(:, :, i), b(:, :, i)) + 3, i=1, 2)]))
    call wn_gemm(host, a(:, :, 1), a(:, :, 2), square, trans_a='t')
    call check('gemm transposes', all(square == matmul(transpose(a(:, :, 1)), a(:, :, 2))))
    call wn_gemm(host, real(a(:, :, 1), sp), real(b(:, :, 1), sp), single)
    call check('gemm takes single precision', all(single == matmul(a(:, :, 1), b(:, :, 1))))
    call wn_gemm(host, 'N', 'N', 3, 5, 4, 1.0_dp, a, 3, 12, b(1, 1, 2), 4, 0, 0.0_dp, c, 3, 15, 2)
    call check('gemm takes the arguments of BLAS', all([(c(:, :, i) == matmul(a(:, :, i), b(:, :, 2)), i=1, 2)]))
    call wn_gemm(host, 'T', 'n', 4, 4, 3, 1.0_dp, a, 3, 0, a(1, 1, 2), 3, 0, 0.0_dp, square, 4, 0, 1)
    call check('and its letters', all(square == matmul(transpose(a(:, :, 1)), a(:, :, 2))))
    call wn_gemm(host, 'N', 'x', 3, 4, 3, 1.0_dp, a, 3, 0, a, 3, 0, 0.0_dp, square, 4, 0, 1, stat)
    call check_refused('trans_b is 120')
    y = 1
    call wn_contract(host, 'ije,je->ie  ', a, x, y, beta=1.0_dp)
    call check('subscripts follow Fortran''s indices', all([(y(:, i) == matmul(a(:, :, i), x(:, i)) + 1, i=1, 2)]))
    call wn_contract(host, 'ij,kj', x, x, square)
    call check('an implicit output is alphabetical', all(square == matmul(x, transpose(x))))
  end subroutine

  subroutine complex_numbers()
    complex(dp) :: a(3, 4), b(3, 2), c(4, 2), x(12)
    complex(sp) :: single(12)
    real(dp) :: deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3), turned(3, 2)
    a = reshape(cmplx(whole(12), 0, dp), shape(a))
    a = a + (0, 1)*a**2
    b = reshape(cmplx(whole(6), -1, dp), shape(b))
    call wn_fill(host, (1.0_dp, 2.0_dp), c)
    call wn_gemm(host, a, b, c, trans_a='C', alpha=(0.0_dp, 1.0_dp), beta=(2.0_dp, 0.0_dp))
    call check('C conjugates', all(c == (0, 1)*matmul(conjg(transpose(a)), b) + (2, 4)))
    call wn_gemm(host, a, b, c, trans_a='T')
    call check('T does not', all(c == matmul(transpose(a), b)))
    call wn_gemm(host, 'C', 'N', 4, 2, 3, (1.0_dp, 0.0_dp), a, 3, 0, b, 3, 0, (0.0_dp, 0.0_dp), c, 4, 0, 1)
    call check('C conjugates with explicit sizes', all(c == matmul(conjg(transpose(a)), b)))
    call wn_contract(host, 'ki,kj->ij', [wn_view_of(a), wn_conjugated(wn_view_of(b))], wn_view_of(c))
    call check('a view can be conjugated', all(c == matmul(transpose(a), conjg(b))))
    call check('a complex dot is dot_product', wn_dot_and_wait(host, a(:, 1), b(:, 2)) == dot_product(a(:, 1), b(:, 2)))
    call check('a complex norm is real', abs(wn_norm2_and_wait(host, b) - norm2(abs(b))) < 1d-13)
    x = reshape(a, [12])/3
    call wn_axpby(host, x, single, beta=(0.0_dp, 0.0_dp))
    call check('axpby converts between kinds', all(single == cmplx(x, kind=sp)))
    deep = reshape(whole(6), shape(deep))
    call wn_contract(host, 'abcdefghijklmno->oa', deep, turned)
    call check('an array may have 15 dimensions', all(turned == transpose(reshape(deep, [2, 3]))))
  end subroutine

  subroutine unequal_sizes()
    type(wn_unequal_batch) :: batch
    real(dp) :: a(5, 5), c(5, 5)
    a = reshape(whole(25), shape(a))
    c = 1
    ! The first two rows of c, from two blocks of columns of a.
    call wn_create(batch, host, [wn_gemm_product(2, 5, 1, 0, 5, 0, 5, 0, 5), wn_gemm_product(2, 5, 4, 5, 5, 1, 5, 0, 5)])
    call wn_gemm(host, batch, a, a, c, beta=1.0_dp)
    call check('products of unequal sizes', all(c(:2, :) == 1 + matmul(a(:2, :), a)) .and. all(c(3:, :) == 1))
    call wn_destroy(batch)
  end subroutine

  subroutine sections()
    type point
      real(dp) :: x, y
      integer :: tag
    end type
    type(point), target :: points(4)
    real(dp), target :: grid(0:5, -1:2), deep(2, 2, 2, 2, 2, 2, 2, 3)
    real(dp) :: expected(0:5, -1:2)
    type(wn_view) :: view
    grid = 0
    expected = 0
    call wn_axpby(host, reshape(whole(6), [3, 2]), grid(4:0:-2, 0:2:2), beta=0.0_dp)
    expected(4:0:-2, 0:2:2) = reshape(whole(6), [3, 2])
    call check('a section is written, and nothing else', all(grid == expected))
    view = wn_view_of(grid(4:0:-2, 0:2:2))
    call check('a section is not copied', transfer(view%data, 0_int64) == transfer(c_loc(grid(4, 0)), 0_int64))
    points = point(1, 2, 3)
    view = wn_view_of(points%y)
    call check('a component is not copied', &
               transfer(view%data, 0_int64) == transfer(c_loc(points(1)%y), 0_int64) .and. view%strides(1) == 3)
    call wn_fill(host, 7.0_dp, points(2:)%y)
    call check('a component is filled', all(points%y == [2, 7, 7, 7]) .and. all(points%x == 1 .and. points%tag == 3))
    call wn_fill(host, 7.0_dp, grid(3:1, :))
    call check('an empty section is no work', all(grid == expected))
    deep = reshape(whole(size(deep)), shape(deep))
    call check('rank 8 works', &
               wn_sum_and_wait(host, deep(:, :, :, :, :, :, :, 1:3:2)) == sum(deep(:, :, :, :, :, :, :, 1:3:2)))
  end subroutine

  subroutine reductions()
    real(dp) :: x(3, 4, 5), y(3, 4, 5), kept(3, 5), line(4)
    real(dp), target :: total
    integer(int64) :: places(4, 5), large(2)
    integer(int32) :: counts(3), offsets(3)
    x = reshape(whole(60), shape(x))
    y = x(3:1:-1, :, :)
    call wn_sum(host, x, kept, dims=[2])
    call check('sum is the intrinsic', all(kept == sum(x, 2)))
    call wn_dot(host, x, y, line, dims=[1, 3])
    call check('dot takes several dimensions', all(line == sum(sum(x*y, 3), 1)))
    call wn_weighted_dot(host, x, y, x, total)
    call check('weighted_dot fills a scalar', total == sum(x*y*x))
    call wn_argmax(host, x, places, dims=[1])
    call check('argmax is maxloc, from 0', all(places + 1 == maxloc(x, 1)))
    call check('argmin counts in Fortran''s order', wn_argmin_and_wait(host, x) + 1 == minloc(pack(x, .true.), 1))
    call check('min', wn_min_and_wait(host, x) == minval(x))
    call check('max', wn_max_and_wait(host, x) == maxval(x))
    call check('max_abs', wn_max_abs_and_wait(host, x) == maxval(abs(x)))
    call check('norm2', abs(wn_norm2_and_wait(host, x) - norm2(x)) < 1e-12_dp)
    call wn_fill(host, huge(1_int64), large)
    call check('an integer keeps all its bits', all(large == huge(1_int64)))
    offsets = [0, 1, 3]
    counts = [5, 6, 7]
    call wn_sum(host, [5, 6, 7], counts(:2), options=wn_options(segments=wn_view_of(offsets)))
    call check('segments start at offsets from 0', all(counts == [5, 13, 7]))
    line = 1
    call wn_axpby(host, whole(4), line, options=wn_options(alpha=wn_scalar_at(c_loc(total))))
    call check('a factor may be in the context''s memory', all(line == total*whole(4) + 1))
  end subroutine

  subroutine locations()
    real(dp) :: x(3, 4, 5)
    integer(int64) :: at(3), places(3, 5), one
    x = reshape(whole(60), shape(x))
    call wn_maxloc(host, x, at)
    call check('maxloc is the intrinsic', all(at == maxloc(x)))
    call wn_minloc(host, x(3:1:-1, 2:, :), at(3:1:-1))
    call check('minloc takes sections', all(at(3:1:-1) == minloc(x(3:1:-1, 2:, :))))
    call wn_maxloc(host, x, places, dim=2)
    call check('maxloc takes a dimension', all(places == maxloc(x, 2)))
    call wn_minloc(host, [4_int32, 2_int32, 2_int32], one)
    call check('minloc of a list is its first least', one == 2)
    call wn_maxloc_and_wait(host, x, at)
    call check('maxloc can wait', all(at == maxloc(x)))
    call wn_minloc_and_wait(host, x, at)
    call check('minloc can wait', all(at == minloc(x)))
    call wn_maxloc(host, x(:, 1:0, :), places, dim=2)
    call wn_minloc_and_wait(host, x(:, 1:0, :), at)
    call check('an empty array gives zeros', all(places == 0) .and. all(at == 0))
    call wn_maxloc(host, x, at(:2), stat=stat)
    call check_refused('as many subscripts')
    call wn_maxloc(host, x, places, dim=4, stat=stat)
    call check_refused('dim must be a dimension of x')
    call wn_maxloc_and_wait(host, x, at(:2), stat=stat)
    call check_refused('an element for each dimension')
  end subroutine

  subroutine overlaps()
    real(dp), target :: a(5, 4), x(8)
    a = 1
    x = whole(8)
    call wn_axpby(host, wn_view_of(a(1:4, 1:3)), wn_view_of(a(1:4, 2:4)), stat=stat)
    call check_refused('y shares memory with x')
    call wn_axpby(host, wn_view_of(x(1:5:2)), wn_view_of(x(3:7:2)), stat=stat)
    call check_refused('y shares memory with x')
    call wn_axpby(host, a(1:2, :), a(3:4, :))
    call wn_axpby(host, wn_view_of(x), wn_view_of(x))
    call check('blocks of one array and equal views are legal', sum(a) == 28 .and. all(x == 2*whole(8)))
    call wn_trim(host)
  end subroutine

  subroutine elements()
    integer, parameter :: n = 3
    real(dp), dimension(n, n, n, 2) :: u, ur, us, ut, out, expected, mass
    real(dp) :: d(n, n), g(6, n, n, n, 2), nodes(n), weights(n), wider(4, n), fine(4, 4, 4, 2)
    real(dp), allocatable, save :: never_allocated(:, :, :, :)
    integer :: i, j, k, e
    d = reshape(whole(n*n), shape(d))
    u = reshape(whole(size(u)), shape(u))
    g = reshape(whole(size(g)), shape(g))
    mass = g(2, :, :, :, :)
    call wn_spectral_gradient(host, d, u, ur, us, ut)
    do concurrent(i=1:n, j=1:n, k=1:n, e=1:2)
      out(i, j, k, e) = abs(ur(i, j, k, e) - sum(d(i, :)*u(:, j, k, e))) &
          + abs(us(i, j, k, e) - sum(d(j, :)*u(i, :, k, e))) &
                        + abs(ut(i, j, k, e) - sum(d(k, :)*u(i, j, :, e)))
    end do
    call check('the gradient takes d(i, l)', all(out == 0))
    call wn_spectral_sum(host, d, u, 2*u, 3*u, out)
    call check('the sum has its fields in order', all(out == ur + 2*us + 3*ut))
    associate (rr => g(1, :, :, :, :), rs => g(2, :, :, :, :), rt => g(3, :, :, :, :), ss => g(4, :, :, :, :), &
               st => g(5, :, :, :, :), tt => g(6, :, :, :, :))
      call wn_spectral_sum(host, transpose(d), rr*ur + rs*us + rt*ut, rs*ur + ss*us + st*ut, rt*ur + st*us + tt*ut, &
          expected)
      call wn_spectral_laplacian(host, d, u, rr, rs, rt, ss, st, tt, out, mass=mass, mass_factor=2.0_dp)
      call check('the Laplacian takes its factors and mass', all(out == expected + 2*mass*u))
      call wn_spectral_laplacian(host, n, 2, d, u, 1*rr, 1*rs, 1*rt, 1*ss, 1*st, 1*tt, out, mass=mass)
      call check('and so with explicit sizes', all(out == expected + mass*u))
      call wn_spectral_laplacian(host, d, u, rr, rs, rt, ss, st, tt, out, mass=never_allocated)
      call check('an array that is not allocated is absent', all(out == expected))
    end associate
    call wn_spectral_laplacian(host, n, 2, d, u, g, out)
    call check('and Nekbone''s interleaved factors', all(out == expected))
    call wn_spectral_laplacian(host, n, 2, d, u, g, out, mass=mass, mass_factor=3.0_dp)
    call check('which take a mass too', all(out == expected + 3*mass*u))

    call wn_gll(nodes, weights)
    call wn_derivative_matrix(nodes, d)
    call check('d differentiates', &
               all(abs(matmul(d, nodes**2) - 2*nodes) < 1e-14_dp) .and. abs(sum(weights) - 2) < 1e-14_dp)
    call wn_interpolation_matrix(nodes, [0.1_dp, 0.2_dp, 0.3_dp, 0.4_dp], wider)
    do concurrent(j=1:n)
      u(:, j, :, :) = nodes(j)
    end do
    call wn_spectral_interpolate(host, wider, u, fine)
    call check('interpolation', all(abs(fine(2, :, 3, 2) - [0.1_dp, 0.2_dp, 0.3_dp, 0.4_dp]) < 1e-14_dp))
    fine = 0
    call wn_spectral_interpolate(host, n, 4, 2, wider, u, fine)
    call check('and so with explicit sizes', abs(fine(1, 4, 1, 2) - 0.4_dp) < 1e-14_dp)
  end subroutine

  subroutine explicit_sizes()
    real(dp) :: ones(2, 2, 2, 5), out(2, 2, 2, 5), more(2, 2, 2, 5, 2)
    ones = 1
    out = 0
    call as_nek_does(ones, out)
    call check('every element is computed, whatever the declaration says', all(out == 6))
    call wn_spectral_gradient(host, 2, 3, ones, ones, out(1, 1, 1, 3), more(1, 1, 1, 1, 1), more(1, 1, 1, 1, 2))
    call check('an element stands for the storage from it on', &
               all(out(:, :, :, :2) == 6) .and. all(out(:, :, :, 3:) == 2))
    call wn_axpby(host, 8, ones, out, alpha=-6.0_dp)
    call check('axpby takes a count', count(out == 0) == 8)
    call wn_axpby(host, 20, ones(1, :, :, :), out, stat=stat)
    call check_refused('must be contiguous')
    call wn_axpby(host, 17, ones(:, :, :, :2), out, stat=stat)
    call check_refused('fewer elements than its explicit sizes')
    call wn_gemm(host, 'N', 'N', 2, 2, 2, 1.0_dp, ones, 2, 0, ones, 2, 0, 0.0_dp, out(1, :, :, 1), 2, 0, 1, stat)
    call check_refused('must be contiguous')
  end subroutine

  ! Two products of 2x3 by 3x4, with gaps between columns and matrices. Each array ends with its last element in use.
  subroutine blas_lengths()
    real(dp) :: a(18), b(34), c(23)
    integer :: i, short(3)
    a = 1
    b = 1
    c = 0
    do i = 1, 3
      short = 0
      short(i) = 1
      call wn_gemm(host, 'N', 'T', 2, 4, 3, 1.0_dp, a(:18 - short(1)), 3, 10, b(:34 - short(2)), 5, 20, 0.0_dp, &
                   c(:23 - short(3)), 3, 12, 2, stat)
      call check_refused('fewer elements than its explicit sizes')
    end do
    call check('a short array leaves the output', all(c == 0))
    call wn_gemm(host, 'N', 'T', 2, 4, 3, 1.0_dp, a, 3, 10, b, 5, 20, 0.0_dp, c, 3, 12, 2)
    call check('an array may end with its last element in use', count(c == 3) == 16 .and. c(23) == 3)
    call wn_gemm(host, 'N', 'T', 2, 4, 3, 0.0_dp, a(:2), 3, 10, b(:2), 5, 20, 2.0_dp, c, 3, 12, 2)
    call check('and one that is not read may be short', count(c == 6) == 16)
  end subroutine

  subroutine as_nek_does(u, out)
    real(dp), intent(in) :: u(2, 2, 2, *)
    real(dp), intent(inout) :: out(2, 2, 2, 1)
    real(dp) :: total
    call wn_spectral_sum(host, 2, 5, u, u, u, u, out)
    call check('a dot takes a count', wn_dot_and_wait(host, 40, u, out) == 240)
    call check('and a weighted one', wn_weighted_dot_and_wait(host, 40, u, out, out) == 1440)
    call check('and a norm', wn_norm2_and_wait(host, 36, u) == 6)
    call check('and the other reductions', wn_sum_and_wait(host, 40, out) + wn_min_and_wait(host, 40, u) == 241)
    call check('and their extrema', wn_max_and_wait(host, 40, out) + wn_max_abs_and_wait(host, 40, u) == 7)
    call wn_reduce(host, wn_op_sum, [wn_view_of(u, [8, 5])], wn_view_of(total))
    call check('any operation takes a view with explicit sizes', total == 40)
    call wn_spectral_sum(host, u(:, :, 1, 1), u, u, u, out, stat=stat)
    call check_refused('has an assumed size')
  end subroutine

  subroutine helmholtz()
    real(dp) :: nodes(2), weights(2), d(2, 2), x(2, 2, 2, 2, 3), g(2, 2, 2, 2, 7), u(2, 2, 2, 2), energy
    real(dp), dimension(2, 2, 2, 2) :: stored, out
    call wn_gll(nodes, weights)
    call wn_derivative_matrix(nodes, d)
    x = 0
    x(2, :, :, :, 1) = 1
    x(:, 2, :, :, 2) = 2
    x(:, :, 2, :, 3) = 3
    u = reshape(whole(16), shape(u))
    associate (x1 => x(:, :, :, :, 1), x2 => x(:, :, :, :, 2), x3 => x(:, :, :, :, 3), rr => g(:, :, :, :, 1), &
               rs => g(:, :, :, :, 2), rt => g(:, :, :, :, 3), ss => g(:, :, :, :, 4), st => g(:, :, :, :, 5), &
               tt => g(:, :, :, :, 6), mass => g(:, :, :, :, 7))
      call wn_spectral_geometry(host, d, x1, x2, x3, weights, rr, rs, rt, ss, st, tt, mass)
      call check('the mass of two boxes is their volume', abs(sum(mass) - 12) < 1e-14_dp)
      call wn_spectral_laplacian(host, d, u, rr*u, rs*u, rt*u, ss*u, st*u, tt*u, stored, mass, 5.0_dp)
      out = 0
      call wn_spectral_helmholtz_trilinear(host, d, u, nodes, weights, x1, x2, x3, out, h1_field=u, h2=5.0_dp, &
                                           elements=[1], dot=energy)
    end associate
    stored(:, :, :, 1) = 0
    call check('a trilinear element of a list gets the Helmholtz operator', all(abs(out - stored) < 1e-12_dp))
    call check('its dot comes with it', abs(energy - sum(u*stored)) < 1e-11_dp)
    call wn_gauss(nodes, weights)
    call check('two Gauss nodes', abs(3*nodes(2)**2 - 1) < 1e-15_dp .and. all(abs(weights - 1) < 1e-15_dp))
  end subroutine

  subroutine lines()
    real(dp) :: state(2, 3, 4), solved(2, 3, 4), band(2, 3, 2), matrix(3, 3), gamma(3, 4)
    type(wn_line_operator) :: along_i, along_j
    integer :: variable, j
    band(1, :, 1) = 4
    band(1, :, 2) = 6
    band(2, :, :) = 1
    state = reshape(whole(24), shape(state))
    call wn_create(along_i, host, band, positive_definite=.true.)
    call wn_solve_lines(host, [along_i], [2], state, solved, variable_dim=1)
    do variable = 1, 2
      matrix = reshape([0, 1, 0, 1, 0, 1, 0, 1, 0], [3, 3]) &
          + band(1, 1, variable)*reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3])
      call check('a solve leaves no residual', &
                 all(abs(matmul(matrix, solved(variable, :, :)) - state(variable, :, :)) < 1e-13_dp))
    end do
    gamma = reshape(whole(12), shape(gamma))
    call wn_create(along_j, host, spread([0.5_dp], 2, 3), gamma)
    solved = state
    call wn_solve_lines(host, [along_j], [3], solved, solved)
    call check('gamma is (rank, length)', &
               all([(solved(1, j, :) == 4*matmul(transpose(gamma), matmul(gamma, state(1, j, :))), j=1, 3)]))
    call wn_solve_lines(host, [along_j], [4], state, solved, stat=stat)
    call check_refused('from 1 to the rank')
    call wn_destroy(along_i)
    call wn_destroy(along_j)
  end subroutine

  subroutine gather_scatter()
    type(wn_global_numbering) :: mesh
    real(dp) :: u(2, 3), v(2, 3), w(2, 3), message(3, 1)
    call wn_create(mesh, host, int([1, 2, 2, 3, 3, 4], int64), masked=[1], shared_numbers=[3_int64], shared_ranks=[1])
    u = reshape([1, 2, 3, 4, 5, 6], shape(u))
    v = 2*u
    w = -u
    call wn_pack_shared(host, mesh, u, v, w, message)
    call check('a message has the fields of a slot first', all(nint(message(:, 1)) == [9, 18, -9]))
    call wn_gather_scatter(host, mesh, u, v, w)
    call wn_unpack_shared(host, mesh, message, u, v, w)
    call check('gather-scatter follows the array element order', all(nint([v]) == [0, 10, 10, 36, 36, 12]))
    u = reshape([1, 2, 3, 4, 5, 6], shape(u))
    call wn_gather_scatter(host, mesh, u, combine=wn_op_max)
    call check('gather-scatter takes a maximum', all(nint([u]) == [0, 3, 3, 5, 5, 6]))
    call wn_gather_scatter(host, mesh, u(:, :2), stat=stat)
    call check_refused('but the numbering has 6 points')
    call wn_destroy(mesh)
    call wn_create(mesh, host, [1_int64], masked=[0], stat=stat)
    call check_refused('between 1 and size(numbers)')
  end subroutine

  subroutine fused_update()
    real(dp), target :: x(2, 3), y(2, 3), z(2, 3), total
    x = reshape([1, 2, 3, 4, 5, 6], shape(x))
    y = 1
    z = 2
    call wn_update(host, [wn_update_step(x=wn_view_of(x), y=wn_view_of(y), alpha=wn_real(2.0_dp)), &
                          wn_update_step(x=wn_view_of(y), y=wn_view_of(z), factor=wn_view_of(x))], &
                   wn_update_dot(result=wn_view_of(total), weight=wn_view_of(x)))
    call check('an update runs its steps in order', all(nint(z) == nint(x*(2*x + 1) + 2)))
    call check('an update gives its weighted dot', nint(total) == nint(sum(x*z*z)))
  end subroutine

  subroutine banded()
    real(dp) :: x(2, 5), b(2, 5), solved(2, 5), side(2, 5), middle(2, 5)
    integer(int32) :: status(2)
    x = reshape(whole(10), shape(x))
    side = x/8
    middle = 4
    b = side*eoshift(x, -1, dim=2) + middle*x + 2*side*eoshift(x, 1, dim=2)
    call wn_solve_banded(host, side, middle, 2*side, b, solved, 2, status=status)
    call check('a tridiagonal solve runs along its dimension', all(abs(solved - x) < 1e-14_dp) .and. all(status == 0))
    b = side*cshift(x, -2, 2) + cshift(x, -1, 2) + middle*x - side*cshift(x, 1, 2) + cshift(x, 2, 2)
    call wn_solve_banded(host, side, 1.0_dp, middle, -side, 1.0_dp, b, solved, 2, options=wn_options(periodic=1))
    call check('a periodic pentadiagonal solve takes scalars too', all(abs(solved - x) < 1e-14_dp))
    b = middle*x + side*eoshift(x, 1, dim=1)
    call wn_solve_banded(host, [wn_view_of(middle), wn_view_of(side)], 0, wn_view_of(b), wn_view_of(solved), 1)
    call check('views give any band', all(abs(solved - x) < 1e-14_dp))
    call wn_solve_banded(host, side, middle, side, b, solved, 3, stat=stat)
    call check_refused('from 1 to the rank of b')
  end subroutine

  subroutine fields()
    real(dp) :: w(0:3, 0:2, 1), m(4, 3), h(4, 3), expected(4, 3), cube(1, 1, 1, 3), field(1, 1, 1, 3)
    real(dp) :: batch(4, 3, 1, 2), of_batch(4, 3, 1, 2), twos(4, 3)
    type(wn_field_tables) :: tables
    integer :: i, j, si, sj
    w = reshape(whole(12), shape(w))
    m = reshape(whole(12)**2, shape(m))
    expected = 0
    do concurrent(i=1:4, j=1:3)
      do sj = 1, 3
        do si = 1, 4
          ! Odd along the first index, and periodic along the second.
          if (si /= i) expected(i, j) = expected(i, j) &
              + sign(1, i - si)*w(abs(i - si), min(abs(j - sj), 1), 1)*m(si, sj)
        end do
      end do
    end do
    call wn_create(tables, host, w, odd=reshape([.true., .false., .false.], [3, 1]), periodic=[.false., .true., &
        .false.])
    call wn_field_sum(host, tables, m, h)
    call check('parities and periods follow Fortran''s indices', all(h == expected))
    batch = reshape([m, -3*m], shape(batch))
    twos = 2
    call wn_field_sum(host, tables, batch, of_batch, scale=twos)
    call check('the fourth index counts samples', all(of_batch == reshape([2*expected, -6*expected], shape(batch))))
    call wn_destroy(tables)

    call wn_create_demag_tables(tables, host, wn_f64, [1, 1, 1], [1.0_dp, 1.0_dp, 1.0_dp])
    cube(1, 1, 1, :) = [3, 6, 9]
    call wn_field_sum(host, tables, cube(:, :, :, 1), cube(:, :, :, 2), cube(:, :, :, 3), &
                      field(:, :, :, 1), field(:, :, :, 2), field(:, :, :, 3), alpha=-1.0_dp)
    call check('a cube has a factor of a third', all(abs(field(1, 1, 1, :) + [1, 2, 3]) < 1e-12_dp))
    call wn_destroy(tables)
  end subroutine

  subroutine small_matrices()
    real(dp) :: a(2, 2, 2), factors(2, 2, 2), b(2, 2), x(2, 2), sides(2, 3, 2), solved(2, 3, 2), values(2, 2), logarithm
    complex(dp) :: z(2, 2), sign
    integer(int32) :: pivots(2, 2), infos(2)
    integer :: i
    a = reshape(real([1, 2, 3, 4, 2, 1, 4, 2], dp), shape(a))
    b = reshape(real([4, 6, 1, 1], dp), shape(b))
    call wn_solve(host, a, b, x, status=infos)
    call check('a solve takes (row, column, batch)', all(x(:, 1) == 1) .and. all(infos == [0, 2]))
    a(2, 2, 2) = 3
    sides = 1
    sides(1, :, :) = reshape([(real(i, dp), i=1, 6)], [3, 2])
    call wn_lu(host, a, factors, pivots)
    call wn_lu_solve(host, factors, pivots, sides, solved)
    call check('and several right-hand sides', &
               all([(matmul(a(:, :, i), solved(:, :, i)) == sides(:, :, i), i=1, 2)]) .and. pivots(1, 1) == 2)
    a(2, 2, 1) = 1
    call wn_eigvalsh(host, a, values, options=wn_options(triangle=wn_upper))
    call check('the upper triangle is Fortran''s', all(values(:, 1) == [-2, 4]))
    z = reshape([complex(dp) :: (0, 1), 0, 5, 1], shape(z))
    call wn_slogdet(host, z, sign, logarithm)
    call check('a complex determinant has a real logarithm', sign == (0, 1) .and. logarithm == 0)
  end subroutine

  subroutine demagnetising()
    type(wn_field_tables) :: tables
    real(dp) :: n(3, 3), m(1, 1, 2, 3), h(1, 1, 2, 3)
    call wn_newell_tensor([1, -1, 1], [1.0_dp, 1.0_dp, 1.0_dp], n)
    call check('Newell''s tensor has its known value', abs(n(2, 1) - 0.01606212781050823_dp) < 1e-15_dp)
    call wn_create_demag_tables(tables, host, wn_f64, [1, 1, 2], [1.0_dp, 1.0_dp, 1.0_dp], &
                                periodic=[.true., .true., .false.], layers=reshape(real([0, 1, 2, 3], dp), [2, 2]))
    m = 1
    call wn_field_sum(host, tables, m(:, :, :, 1), m(:, :, :, 2), m(:, :, :, 3), h(:, :, :, 1), h(:, :, :, 2), &
                      h(:, :, :, 3))
    call check('endless films have a factor of 1', all(abs(h(:, :, :, 3) - 1) < 1e-8_dp))
    call wn_destroy(tables)
  end subroutine

  subroutine convolutions()
    real(sp) :: x(5, 4, 2, 1), w(3, 3, 2, 2), y(3, 2, 2, 1), expected(3, 2, 2, 1)
    type(wn_conv_filter) :: filter
    integer :: i, j, k
    x = reshape(real(whole(40), sp), shape(x))
    w = reshape(real(whole(36), sp), shape(w))
    do concurrent(i=1:3, j=1:2, k=1:2)
      expected(i, j, k, 1) = sum(x(i:i + 2, j:j + 2, :, 1)*w(:, :, :, k))
    end do
    call wn_conv(host, x, w, y)
    call check('conv takes (width, height, channel, image)', all(y == expected))
    call wn_create(filter, host, w)
    call wn_conv(host, x, filter, y, beta=1.0_sp)
    call check('and a kept filter', all(y == 2*expected))
    call wn_destroy(filter)
  end subroutine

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
end program
