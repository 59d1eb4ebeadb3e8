! Matrix products, complex numbers and small dense problems. Part of module_test.f90.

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
