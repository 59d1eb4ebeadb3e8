  ! The hand-written procedures for arrays of reals.

  ! An array that is not allocated counts as absent, but gfortran passes it to a bind(c) procedure as a null one.
  logical(c_bool) function is_there(x) bind(c, name='')
    ELEMENT, intent(in), target, optional :: x(..)
    !dir$ ignore_tkr (d) x
    is_there = present(x)
    if (is_there) is_there = c_associated(c_loc(x))
  end function

  ! The last array is the output.
  ! generic wn_contract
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
    type(wn_options) :: given
    if (present(options)) given = options
    if (present(alpha)) given%alpha = wn_real(real(alpha, c_double))
    if (present(beta)) given%beta = wn_real(real(beta, c_double))
    allocate (views, source=[view_of(x1), view_of(x2)])
    if (present(x3)) views = [views, view_of(x3)]
    if (present(x4)) views = [views, view_of(x4)]
    if (present(x5)) views = [views, view_of(x5)]
    if (present(x6)) views = [views, view_of(x6)]
    if (present(x7)) views = [views, view_of(x7)]
    if (present(x8)) views = [views, view_of(x8)]
    if (present(x9)) views = [views, view_of(x9)]
    call contract_views(context, subscripts, views(:size(views) - 1), views(size(views)), given, stat)
  end subroutine

  ! generic wn_gemm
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
