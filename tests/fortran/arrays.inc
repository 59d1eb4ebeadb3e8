! Array sections, reductions and updates. Part of module_test.f90.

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
