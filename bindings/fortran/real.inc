  ! The hand-written procedures for arrays of reals.

  ! An array that is not allocated counts as absent, but gfortran passes it to a bind(c) procedure as a null one.
  logical(c_bool) function is_there(x) bind(c, name='')
    ELEMENT, intent(in), target, optional :: x(..)
    !dir$ ignore_tkr (d) x
    is_there = present(x)
    if (is_there) is_there = c_associated(c_loc(x))
  end function

  ! g is (6, n, n, n, elements), as Nekbone has it.
  ! generic wn_spectral_laplacian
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
    if (present(options)) given = options
    if (present(mass_factor)) given%mass_factor = wn_real(real(mass_factor, c_double))
    if (is_there(mass)) given%mass = sized_view(mass, [n, n, n, elements])
    whole = sized_view(g, [6_c_int, n, n, n, elements])
    factors = whole
    if (whole%rank > 0) factors = reversed(slices(reversed(whole), 5))
    call spectral_laplacian_views(context, sized_view(d, [n, n]), sized_view(u, [n, n, n, elements]), factors, &
      sized_view(out, [n, n, n, elements]), given, stat)
  end subroutine

  ! With a third dimension, band and gamma have a system for each variable.
  ! generic wn_create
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

  ! The last dimension of w counts the tables.
  ! generic wn_create
  subroutine tables_from(tables, context, w, odd, periodic, stat)
    type(wn_field_tables), intent(out) :: tables
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: w(..)
    !dir$ ignore_tkr (d) w
    logical, intent(in), optional :: odd(:, :), periodic(3)
    integer(c_int), intent(out), optional :: stat
    call create_tables(tables, context, slices(view_of(w), 3), odd, periodic, stat)
  end subroutine

  ! generic wn_create
  subroutine filter_from(filter, context, w, stat)
    type(wn_conv_filter), intent(out) :: filter
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: w(..)
    !dir$ ignore_tkr (d) w
    integer(c_int), intent(out), optional :: stat
    call create_filter(filter, context, view_of(w), stat)
  end subroutine
