  ! The procedures for arrays of reals that read their shapes.

  function scaled(options, alpha, beta)
    type(wn_options), intent(in), optional :: options
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options) :: scaled
    if (present(options)) scaled = options
    if (present(alpha)) scaled%alpha = wn_real(real(alpha, c_double))
    if (present(beta)) scaled%beta = wn_real(real(beta, c_double))
  end function

  function with_mass_factor(options, mass_factor) result(given)
    type(wn_options), intent(in), optional :: options
    ELEMENT, intent(in), optional :: mass_factor
    type(wn_options) :: given
    if (present(options)) given = options
    if (present(mass_factor)) given%mass_factor = wn_real(real(mass_factor, c_double))
  end function

  ! An array that is not allocated counts as absent, but gfortran passes it to a bind(c) procedure as a null one.
  logical(c_bool) function is_there(x) bind(c, name='')
    ELEMENT, intent(in), target, optional :: x(..)
    !dir$ ignore_tkr (d) x
    is_there = present(x)
    if (is_there) is_there = c_associated(c_loc(x))
  end function

  subroutine gemm(context, a, b, c, trans_a, trans_b, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: a(..), b(..)
    ELEMENT, intent(inout), target :: c(..)
    !dir$ ignore_tkr (d) a, (d) b, (d) c
    character(kind=c_char), intent(in), optional :: trans_a, trans_b
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call gemm_views(context, view_of(a), view_of(b), view_of(c), trans_a, trans_b, scaled(options, alpha, beta), stat)
  end subroutine

  ! The last array is the output.
  subroutine contract(context, subscripts, x1, x2, x3, x4, x5, x6, x7, x8, x9, alpha, beta, options, stat) bind(c, &
      name='')
    type(wn_context), intent(in) :: context
    character(*, c_char), intent(in) :: subscripts
    ELEMENT, intent(in), target :: x1(..)
    ELEMENT, target :: x2(..)
    ELEMENT, target, optional :: x3(..), x4(..), x5(..), x6(..), x7(..), x8(..), x9(..)
    !dir$ ignore_tkr (d) x1, (d) x2, (d) x3, (d) x4, (d) x5, (d) x6, (d) x7, (d) x8, (d) x9
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_view), allocatable :: views(:)
    allocate (views, source=[view_of(x1), view_of(x2)])
    if (present(x3)) views = [views, view_of(x3)]
    if (present(x4)) views = [views, view_of(x4)]
    if (present(x5)) views = [views, view_of(x5)]
    if (present(x6)) views = [views, view_of(x6)]
    if (present(x7)) views = [views, view_of(x7)]
    if (present(x8)) views = [views, view_of(x8)]
    if (present(x9)) views = [views, view_of(x9)]
    call contract_views(context, subscripts, views(:size(views) - 1), views(size(views)), &
      scaled(options, alpha, beta), stat)
  end subroutine

  subroutine norm2_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_norm2, [view_of(x)], view_of(out), dims, options, stat)
  end subroutine

  function norm2_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_norm2, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine axpby(context, x, y, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: y(..)
    !dir$ ignore_tkr (d) x, (d) y
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call axpby_views(context, view_of(x), view_of(y), scaled(options, alpha, beta), stat)
  end subroutine

  subroutine spectral_sum(context, d, u, v, w, out, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..), v(..), w(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) v, (d) w, (d) out
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call spectral_sum_views(context, view_of(d), view_of(u), view_of(v), view_of(w), view_of(out), options, stat)
  end subroutine

  subroutine gradient(context, d, u, ur, us, ut, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..)
    ELEMENT, intent(inout), target :: ur(..), us(..), ut(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) ur, (d) us, (d) ut
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call gradient_views(context, view_of(d), view_of(u), view_of(ur), view_of(us), view_of(ut), options, stat)
  end subroutine

  subroutine laplacian(context, d, u, grr, grs, grt, gss, gst, gtt, out, mass, mass_factor, options, stat) bind(c, &
      name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: d(..), u(..), grr(..), grs(..), grt(..), gss(..), gst(..), gtt(..)
    ELEMENT, intent(inout), target :: out(..)
    ELEMENT, intent(in), target, optional :: mass(..)
    !dir$ ignore_tkr (d) d, (d) u, (d) grr, (d) grs, (d) grt, (d) gss, (d) gst, (d) gtt, (d) out, (d) mass
    ELEMENT, intent(in), optional :: mass_factor
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    given = with_mass_factor(options, mass_factor)
    if (is_there(mass)) given%mass = view_of(mass)
    call laplacian_views(context, view_of(d), view_of(u), [view_of(grr), view_of(grs), view_of(grt), view_of(gss), &
      view_of(gst), view_of(gtt)], view_of(out), given, stat)
  end subroutine

  subroutine interpolate(context, matrix, u, out, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: matrix(..), u(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) matrix, (d) u, (d) out
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call interpolate_views(context, view_of(matrix), view_of(u), view_of(out), options, stat)
  end subroutine

  ! With a third dimension, band and gamma have a system for each variable.
  subroutine operator_from(line_operator, context, band, gamma, positive_definite, stat)
    type(wn_line_operator), intent(out) :: line_operator
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: band(..)
    ELEMENT, intent(in), target, optional :: gamma(..)
    !dir$ ignore_tkr (d) band, (d) gamma
    logical, intent(in), optional :: positive_definite
    integer(c_int), intent(out), optional :: stat
    type(wn_view), allocatable :: gammas(:)
    if (present(gamma)) gammas = slices(view_of(gamma), 3)
    call create_operator(line_operator, context, slices(view_of(band), 3), gammas, positive_definite, stat)
  end subroutine

  subroutine solve_lines(context, operators, dims, in, out, variable_dim, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: in(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) in, (d) out
    type(wn_line_operator), intent(in) :: operators(:)
    integer(c_int), intent(in) :: dims(:)
    integer(c_int), intent(in), optional :: variable_dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call lines_views(context, operators, dims, view_of(in), view_of(out), variable_dim, options, stat)
  end subroutine

  ! The last dimension of w counts the tables.
  subroutine tables_from(tables, context, w, odd, periodic, stat)
    type(wn_field_tables), intent(out) :: tables
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: w(..)
    !dir$ ignore_tkr (d) w
    logical, intent(in), optional :: odd(:, :), periodic(3)
    integer(c_int), intent(out), optional :: stat
    call create_tables(tables, context, slices(view_of(w), 3), odd, periodic, stat)
  end subroutine

  subroutine field_sum(context, tables, m1, m2, m3, h1, h2, h3, scale, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: m1(..), m2(..), m3(..)
    ELEMENT, intent(inout), target :: h1(..), h2(..), h3(..)
    ELEMENT, intent(in), target, optional :: scale(..)
    !dir$ ignore_tkr (d) m1, (d) m2, (d) m3, (d) h1, (d) h2, (d) h3, (d) scale
    type(wn_field_tables), intent(in) :: tables
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    given = scaled(options, alpha, beta)
    if (is_there(scale)) given%scale = view_of(scale)
    call field_views(context, tables, [view_of(m1), view_of(m2), view_of(m3)], [view_of(h1), view_of(h2), &
      view_of(h3)], given, stat)
  end subroutine

  subroutine scalar_field_sum(context, tables, m, h, scale, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: m(..)
    ELEMENT, intent(inout), target :: h(..)
    ELEMENT, intent(in), target, optional :: scale(..)
    !dir$ ignore_tkr (d) m, (d) h, (d) scale
    type(wn_field_tables), intent(in) :: tables
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    given = scaled(options, alpha, beta)
    if (is_there(scale)) given%scale = view_of(scale)
    call field_views(context, tables, [view_of(m)], [view_of(h)], given, stat)
  end subroutine

  subroutine filter_from(filter, context, w, stat)
    type(wn_conv_filter), intent(out) :: filter
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: w(..)
    !dir$ ignore_tkr (d) w
    integer(c_int), intent(out), optional :: stat
    call create_filter(filter, context, view_of(w), stat)
  end subroutine

  subroutine conv(context, x, w, y, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), w(..)
    ELEMENT, intent(inout), target :: y(..)
    !dir$ ignore_tkr (d) x, (d) w, (d) y
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call conv_views(context, view_of(x), view_of(w), view_of(y), scaled(options, alpha, beta), stat)
  end subroutine

  subroutine conv_with_filter(context, x, w, y, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: y(..)
    !dir$ ignore_tkr (d) x, (d) y
    type(wn_conv_filter), intent(in) :: w
    ELEMENT, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call conv_filter_views(context, view_of(x), w, view_of(y), scaled(options, alpha, beta), stat)
  end subroutine
