  ! The procedures for arrays of reals with explicit sizes. They use no more of an array than where it starts.

  function field(u, n, elements) bind(c, name='')
    ELEMENT, intent(in), target :: u(..)
    !dir$ ignore_tkr (d) u
    integer(c_int), intent(in) :: n, elements
    type(wn_view) :: field
    field = sized_view(u, [n, n, n, elements])
  end function

  subroutine gemm_sized(context, trans_a, trans_b, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, &
      stride_c, batch, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: a(..), b(..)
    ELEMENT, intent(inout), target :: c(..)
    !dir$ ignore_tkr (d) a, (d) b, (d) c
    character(kind=c_char), intent(in) :: trans_a, trans_b
    integer(c_int), intent(in) :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, batch
    ELEMENT, intent(in), target :: alpha, beta
    integer(c_int), intent(out), optional :: stat
    integer, parameter :: wide = c_int64_t
    type(wn_view) :: starts(3)
    integer(c_int) :: status
    logical :: reads
    reads = min(m, n) > 0 .and. .not. abs(alpha) <= 0
    starts = [storage_at(a, merge(batch_reach(trans_a, m, k, lda, stride_a, batch), 0_wide, reads)), &
              storage_at(b, merge(batch_reach(trans_b, k, n, ldb, stride_b, batch), 0_wide, reads)), &
              storage_at(c, batch_reach('N', m, n, ldc, stride_c, batch))]
    status = wn_invalid_argument
    if (all(starts%rank == 1)) status = c_gemm_strided_batched( &
      context%handle, element_type, ichar(trans_a, c_signed_char), ichar(trans_b, c_signed_char), &
      int(m, wide), int(n, wide), int(k, wide), c_loc(alpha), &
      starts(1)%data, int(lda, wide), int(stride_a, wide), starts(2)%data, int(ldb, wide), int(stride_b, wide), &
      c_loc(beta), starts(3)%data, int(ldc, wide), int(stride_c, wide), int(batch, wide), context%stream)
    call finish(status, stat, starts)
  end subroutine

  function dot_sized(context, n, x, y, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), y(..)
    !dir$ ignore_tkr (d) x, (d) y
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_dot, [sized_view(x, [n]), sized_view(y, [n])], c_loc(total), options, stat)
  end function

  function weighted_dot_sized(context, n, x, y, w, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), y(..), w(..)
    !dir$ ignore_tkr (d) x, (d) y, (d) w
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_weighted_dot, [sized_view(x, [n]), sized_view(y, [n]), sized_view(w, [n])], &
      c_loc(total), options, stat)
  end function

  function norm2_sized(context, n, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_norm2, [sized_view(x, [n])], c_loc(total), options, stat)
  end function

  function sum_sized(context, n, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_sum, [sized_view(x, [n])], c_loc(total), options, stat)
  end function

  function min_sized(context, n, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_min, [sized_view(x, [n])], c_loc(total), options, stat)
  end function

  function max_sized(context, n, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_max, [sized_view(x, [n])], c_loc(total), options, stat)
  end function

  function max_abs_sized(context, n, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: n
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_max_abs, [sized_view(x, [n])], c_loc(total), options, stat)
  end function

  subroutine axpby_sized(context, n, x, y, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: y(..)
    !dir$ ignore_tkr (d) x, (d) y
    integer(c_int), intent(in) :: n
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call axpby_views(context, sized_view(x, [n]), sized_view(y, [n]), scaled(options, alpha, beta), stat)
  end subroutine

  subroutine spectral_sum_sized(context, n, elements, d, u, v, w, out, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..), v(..), w(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) v, (d) w, (d) out
    integer(c_int), intent(in) :: n, elements
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call spectral_sum_views(context, sized_view(d, [n, n]), field(u, n, elements), field(v, n, elements), &
      field(w, n, elements), field(out, n, elements), options, stat)
  end subroutine

  subroutine gradient_sized(context, n, elements, d, u, ur, us, ut, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..)
    ELEMENT, intent(inout), target :: ur(..), us(..), ut(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) ur, (d) us, (d) ut
    integer(c_int), intent(in) :: n, elements
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call gradient_views(context, sized_view(d, [n, n]), field(u, n, elements), field(ur, n, elements), &
      field(us, n, elements), field(ut, n, elements), options, stat)
  end subroutine

  subroutine laplacian_sized(context, n, elements, d, u, grr, grs, grt, gss, gst, gtt, out, mass, mass_factor, &
      options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..), grr(..), grs(..), grt(..), gss(..), gst(..), gtt(..)
    ELEMENT, intent(inout), target :: out(..)
    ELEMENT, intent(in), target, optional :: mass(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) grr, (d) grs, (d) grt, (d) gss, (d) gst, (d) gtt, (d) out, (d) mass
    integer(c_int), intent(in) :: n, elements
    ELEMENT, intent(in), optional :: mass_factor
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    given = with_mass_factor(options, mass_factor)
    if (is_there(mass)) given%mass = field(mass, n, elements)
    call laplacian_views(context, sized_view(d, [n, n]), field(u, n, elements), [field(grr, n, elements), &
      field(grs, n, elements), field(grt, n, elements), field(gss, n, elements), field(gst, n, elements), &
      field(gtt, n, elements)], field(out, n, elements), given, stat)
  end subroutine

  ! g is (6, n, n, n, elements), as Nekbone has it.
  subroutine laplacian_interleaved(context, n, elements, d, u, g, out, mass, mass_factor, options, stat) &
      bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..), g(..)
    ELEMENT, intent(inout), target :: out(..)
    ELEMENT, intent(in), target, optional :: mass(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) g, (d) out, (d) mass
    integer(c_int), intent(in) :: n, elements
    ELEMENT, intent(in), optional :: mass_factor
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_view) :: factors(6), whole
    type(wn_options) :: given
    given = with_mass_factor(options, mass_factor)
    if (is_there(mass)) given%mass = field(mass, n, elements)
    whole = sized_view(g, [6_c_int, n, n, n, elements])
    factors = whole
    if (whole%rank > 0) factors = reversed(slices(reversed(whole), 5))
    call laplacian_views(context, sized_view(d, [n, n]), field(u, n, elements), factors, field(out, n, elements), &
      given, stat)
  end subroutine

  subroutine interpolate_sized(context, n, q, elements, matrix, u, out, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: matrix(..), u(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) matrix, (d) u, (d) out
    integer(c_int), intent(in) :: n, q, elements
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call interpolate_views(context, sized_view(matrix, [q, n]), field(u, n, elements), field(out, q, elements), &
      options, stat)
  end subroutine
