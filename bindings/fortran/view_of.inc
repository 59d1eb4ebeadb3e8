  ! An array or a section where it lies. It is valid for as long as the array is.
  function VIEW_OF(x) result(view) bind(c, name='')
    ELEMENT, intent(in), target :: x(..)
    !dir$ ignore_tkr (d) x
    type(wn_view) :: view
    integer(c_intptr_t) :: bytes
    integer :: axis
    view = wn_view(element_type=TYPE_CODE, rank=rank(x), broadcasts=1)
    view%extents(:rank(x)) = shape(x, c_int64_t)
    if (any(view%extents < 0)) view%rank = assumed_size
    if (any(view%extents(:rank(x)) <= 0)) return
    view%data = c_loc(x)
    do axis = 1, rank(x)
      if (view%extents(axis) == 1) cycle
      bytes = transfer(NEXT_ALONG(x, axis), bytes) - transfer(view%data, bytes)
      view%strides(axis) = bytes/(storage_size(x)/8)
      if (modulo(bytes, int(storage_size(x)/8, c_intptr_t)) /= 0) view%rank = uneven
    end do
  end function

  ! The address of the first element's neighbour.
  function NEXT_ALONG(x, axis) result(at)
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
    rank (9)
      i(:9) = i(:9) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9)))
    rank (10)
      i(:10) = i(:10) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9), i(10)))
    rank (11)
      i(:11) = i(:11) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9), i(10), i(11)))
    rank (12)
      i(:12) = i(:12) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9), i(10), i(11), i(12)))
    rank (13)
      i(:13) = i(:13) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9), i(10), i(11), i(12), i(13)))
    rank (14)
      i(:14) = i(:14) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9), i(10), i(11), i(12), &
                   i(13), i(14)))
    rank (15)
      i(:15) = i(:15) + lbound(x, kind=c_int64_t)
      at = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8), i(9), i(10), i(11), i(12), &
                   i(13), i(14), i(15)))
    end select
  end function
#undef ELEMENT
#undef TYPE_CODE
#undef VIEW_OF
#undef NEXT_ALONG
