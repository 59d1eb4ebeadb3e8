! Line solves, field sums and convolutions. Part of module_test.f90.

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
