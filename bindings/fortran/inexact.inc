  ! The hand-written procedures for arrays of real or complex numbers.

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
    if (present(alpha)) given%alpha = FACTOR(alpha)
    if (present(beta)) given%beta = FACTOR(beta)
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

  ! x has the other of the two kinds, and the factors are in double precision.
  ! generic wn_axpby
  subroutine axpby_converting(context, x, y, alpha, beta, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    OTHER_KIND, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: y(..)
    !dir$ ignore_tkr (d) x, (d) y
    DOUBLE_KIND, intent(in), optional :: alpha, beta
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    if (present(options)) given = options
    if (present(alpha)) given%alpha = FACTOR(alpha)
    if (present(beta)) given%beta = FACTOR(beta)
    call axpby_views(context, view_of(x), view_of(y), given, stat)
  end subroutine
