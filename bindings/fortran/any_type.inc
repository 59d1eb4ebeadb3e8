  ! The procedures for arrays of any element type.

  ! An array or a section where it lies. It is valid for as long as the array is.
  function view_of(x) result(view) bind(c, name='')
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_view) :: view
    integer(c_intptr_t) :: bytes
    integer :: axis
    view = wn_view(element_type=element_type, rank=rank(x), broadcasts=1)
    if (rank(x) > max_rank) return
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
    integer(c_int64_t) :: i(max_rank)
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
  function sized_view(x, extents) result(view) bind(c, name='')
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int), intent(in) :: extents(:)
    type(wn_view) :: view
    view = storage_at(x, product(int(extents, c_int64_t)))
    if (view%rank == 1) view = c_column_major(view%data, element_type, size(extents, kind=c_int), &
                                              int(extents, c_int64_t))
  end function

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

  subroutine sum_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_sum, [view_of(x)], view_of(out), dims, options, stat)
  end subroutine

  function sum_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_sum, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine dot_of(context, x, y, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), y(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) y, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_dot, [view_of(x), view_of(y)], view_of(out), dims, options, stat)
  end subroutine

  function dot_and_wait(context, x, y, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), y(..)
    !dir$ ignore_tkr (d) x, (d) y
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_dot, [view_of(x), view_of(y)], c_loc(total), options, stat)
  end function

  subroutine weighted_dot_of(context, x, y, w, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), y(..), w(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) y, (d) w, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_weighted_dot, [view_of(x), view_of(y), view_of(w)], view_of(out), dims, options, stat)
  end subroutine

  function weighted_dot_and_wait(context, x, y, w, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..), y(..), w(..)
    !dir$ ignore_tkr (d) x, (d) y, (d) w
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_weighted_dot, [view_of(x), view_of(y), view_of(w)], c_loc(total), options, stat)
  end function

  subroutine min_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_min, [view_of(x)], view_of(out), dims, options, stat)
  end subroutine

  function min_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_min, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine max_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_max, [view_of(x)], view_of(out), dims, options, stat)
  end subroutine

  function max_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_max, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine max_abs_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    ELEMENT, intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_max_abs, [view_of(x)], view_of(out), dims, options, stat)
  end subroutine

  function max_abs_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    ELEMENT, target :: total
    total = 0
    call reduce_and_wait(context, wn_op_max_abs, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine argmin_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    integer(c_int64_t), intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_argmin, [view_of(x)], index_view(out), dims, options, stat)
  end subroutine

  function argmin_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    integer(c_int64_t), target :: total
    total = 0
    call reduce_and_wait(context, wn_op_argmin, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine argmax_of(context, x, out, dims, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    integer(c_int64_t), intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call wn_reduce(context, wn_op_argmax, [view_of(x)], index_view(out), dims, options, stat)
  end subroutine

  function argmax_and_wait(context, x, options, stat) result(total) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    integer(c_int64_t), target :: total
    total = 0
    call reduce_and_wait(context, wn_op_argmax, [view_of(x)], c_loc(total), options, stat)
  end function

  subroutine minloc_of(context, x, out, dim, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    integer(c_int64_t), intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call locate(context, wn_op_argmin, view_of(x), index_view(out), dim, options, stat)
  end subroutine

  subroutine minloc_and_wait(context, x, at, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int64_t), intent(inout) :: at(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call locate_and_wait(context, wn_op_argmin, view_of(x), at, options, stat)
  end subroutine

  subroutine maxloc_of(context, x, out, dim, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    integer(c_int64_t), intent(inout), target :: out(..)
    !dir$ ignore_tkr (d) x, (d) out
    integer(c_int), intent(in), optional :: dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call locate(context, wn_op_argmax, view_of(x), index_view(out), dim, options, stat)
  end subroutine

  subroutine maxloc_and_wait(context, x, at, options, stat) bind(c, name='')
    type(wn_context), intent(in) :: context
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    integer(c_int64_t), intent(inout) :: at(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call locate_and_wait(context, wn_op_argmax, view_of(x), at, options, stat)
  end subroutine
