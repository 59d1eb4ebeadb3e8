! Spectral elements and gather-scatter. Part of module_test.f90.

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
