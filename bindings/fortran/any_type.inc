  ! The hand-written procedures for arrays of any element type.

  ! An array or a section where it lies. It is valid for as long as the array is.
  ! generic wn_view_of
  function view_of(x) result(view) bind(c, name='')
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_view) :: view
    integer(c_intptr_t) :: bytes
    integer :: axis
    view = wn_view(element_type=element_type, rank=rank(x), broadcasts=1)
    if (rank(x) > wn_max_rank) return
    view%extents(:rank(x)) = shape(x, c_int64_t)
    if (any(view%extents < 0)) view%rank = assumed_size
    if (any(view%extents(:rank(x)) <= 0)) return
    view%data = c_loc(x)
    do axis = 1, rank(x)
      if (view%extents(axis) == 1) cycle
      bytes = transfer(next_along(x, axis), bytes) - transfer(view%data, bytes)
      view%strides(axis) = bytes/(storage_size(x)/8)
      if (modulo(bytes, int(storage_size(x)/8, c_intptr_t)) /= 0) view%rank = uneven
    end do
  end function

  ! The address of the first element's neighbour.
  function next_along(x, axis) result(at)
    ELEMENT, intent(in), target :: x(..)
    integer, intent(in) :: axis
    type(c_ptr) :: at
    integer(c_int64_t) :: i(wn_max_rank)
    i = 0
    i(axis) = 1
    at = c_null_ptr
    select rank (x)
    rank (1)
      i(:1) = i(:1) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1)))
    rank (2)
      i(:2) = i(:2) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2)))
    rank (3)
      i(:3) = i(:3) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3)))
    rank (4)
      i(:4) = i(:4) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4)))
    rank (5)
      i(:5) = i(:5) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5)))
    rank (6)
      i(:6) = i(:6) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6)))
    rank (7)
      i(:7) = i(:7) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7)))
    rank (8)
      i(:8) = i(:8) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8)))
    end select
  end function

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
    if (element_type == wn_f32 .or. element_type == wn_f64) then
      call fill_views(context, wn_real(real(number, c_double)), view_of(y), options, stat)
    else
      call fill_views(context, wn_integer(int(number, c_int64_t)), view_of(y), options, stat)
    end if
  end subroutine
