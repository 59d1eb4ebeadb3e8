  ! The hand-written procedures for arrays of any element type.

  ! So many adjacent elements from the start of x, whatever x is declared as.
  function storage_at(x, count) result(view) bind(c, name='')
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int64_t), intent(in) :: count
    type(wn_view) :: view, declared
    declared = view_of(x)
    view = c_column_major(declared%data, element_type, declared%rank, declared%extents)
    if (declared%rank == assumed_size) then
      declared%data = c_loc(x)
    else if (c_associated(declared%data) .and. any(declared%extents > 1 .and. declared%strides /= view%strides)) then
      view%rank = not_contiguous
      return
    else if (declared%rank > 0) then
      ! A last extent of 1 is the old way to declare an assumed size.
      if (declared%extents(declared%rank) /= 1 .and. size(x, kind=c_int64_t) < count) then
        view%rank = too_short
        return
      end if
    end if
    view = c_column_major(declared%data, element_type, 1_c_int, [count])
  end function

  ! Packed storage of these extents that starts at x.
  ! generic wn_view_of
  function sized_view(x, extents) result(view) bind(c, name='')
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: extents(:)
    type(wn_view) :: view
    view = storage_at(x, product(int(extents, c_int64_t)))
    if (view%rank == 1) view = c_column_major(view%data, element_type, size(extents, kind=c_int), &
                                              int(extents, c_int64_t))
  end function

  ! generic wn_fill
  subroutine fill(context, number, y, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(inout), target :: y(..)
    !dir$ ignore_tkr (d) y
    ELEMENT, intent(in) :: number
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call fill_views(context, FACTOR(number), view_of(y), options, stat)
  end subroutine
