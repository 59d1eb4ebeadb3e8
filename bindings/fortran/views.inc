! Every operation on views whose axes are in Fortran's order. Here they get the order of the C API: an array's axes are
! reversed, but a matrix stays (row, column), and a contraction's subscripts name the axes as they are.
module warpnest_views
  use warpnest_handles
  implicit none

#include "generated/view_interfaces.inc"

contains

  elemental function reversed(view)
    type(wn_view), intent(in) :: view
    type(wn_view) :: reversed
    reversed = view
    if (view%rank < 2 .or. view%rank > wn_max_rank) return
    reversed%extents(:view%rank) = view%extents(view%rank:1:-1)
    reversed%strides(:view%rank) = view%strides(view%rank:1:-1)
  end function

  ! From (row, column, batch), with the letter of BLAS that may transpose and conjugate it.
  function as_batch(view, trans) result(batch)
    type(wn_view), intent(in) :: view
    character, intent(in), optional :: trans
    type(wn_view) :: batch
    batch = reversed(view)
    if (view%rank < 2 .or. view%rank > wn_max_rank) return
    if (present(trans)) then
      if (scan(trans, 'Cc') > 0) batch = wn_conjugated(batch)
      if (scan(trans, 'TtCc') > 0) return
    end if
    batch%extents(view%rank - 1:view%rank) = view%extents(:2)
    batch%strides(view%rank - 1:view%rank) = view%strides(:2)
  end function

  ! b or x of a solve with the matrices a. b has vectors if its rank is 1 or one less than a's.
  function as_sides(view, b, a)
    type(wn_view), intent(in) :: view, b, a
    type(wn_view) :: as_sides
    as_sides = as_batch(view)
    if (b%rank == 1 .or. b%rank == a%rank - 1) as_sides = reversed(view)
  end function

  ! How many elements a batch of BLAS takes from its start. Its matrices are rows x columns once trans is applied.
  pure integer(c_int64_t) function batch_reach(trans, rows, columns, ld, stride, batch)
    character, intent(in) :: trans
    integer(c_int), intent(in) :: rows, columns, ld, stride, batch
    integer(c_int64_t) :: stored(2)
    stored = [rows, columns]
    if (scan(trans, 'TtCc') > 0) stored = [columns, rows]
    batch_reach = 0
    if (min(rows, columns, batch) <= 0) return
    batch_reach = (batch - 1_c_int64_t)*max(stride, 0_c_int) + (stored(2) - 1)*ld + stored(1)
  end function

  ! The arrays along a view's last axis if it has at least this rank, and else the view alone.
  function slices(view, least_rank)
    type(wn_view), intent(in) :: view
    integer, intent(in) :: least_rank
    type(wn_view), allocatable :: slices(:)
    integer(c_intptr_t) :: step
    integer :: i
    slices = [view]
    if (view%rank < least_rank .or. view%rank > wn_max_rank) return
    step = view%strides(view%rank)*merge(4, 8, view%element_type == wn_f32)
    slices = [(wn_view(transfer(transfer(view%data, step) + i*step, c_null_ptr), view%element_type, view%rank - 1, &
                       view%extents, view%strides, view%broadcasts, 0), i=0, int(view%extents(view%rank)) - 1)]
  end function

  function c_options(context, options)
    type(wn_context), intent(in) :: context
    type(wn_options), intent(in), optional :: options
    type(wn_options) :: c_options
    if (present(options)) c_options = options
    if (.not. c_associated(c_options%stream)) c_options%stream = context%stream
    c_options%mass = reversed(c_options%mass)
    c_options%h1_field = reversed(c_options%h1_field)
    c_options%h2_field = reversed(c_options%h2_field)
    c_options%scale = reversed(c_options%scale)
    c_options%status = reversed(c_options%status)
  end function

  ! As finish, and looks at the views in the options too.
  subroutine finish_call(status, views, options, stat)
    integer(c_int), value :: status
    type(wn_view), intent(in) :: views(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    if (present(options) .and. status /= wn_success) then
      call finish(status, stat, [views, options%segments, options%mass, options%scale, options%status, &
                                 options%h1_field, options%h2_field, options%elements, options%dot])
    else
      call finish(status, stat, views)
    end if
  end subroutine

  ! generic wn_gemm
  subroutine gemm_views(context, a, b, c, trans_a, trans_b, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: a, b, c
    character, intent(in), optional :: trans_a, trans_b
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    if (.not. (is_trans(trans_a) .and. is_trans(trans_b))) then
      call finish(refusal('gemm: trans_a and trans_b must each be N, T or C'), stat)
      return
    end if
    call finish_call(c_gemm(context%handle, as_batch(a, trans_a), as_batch(b, trans_b), as_batch(c), &
                            c_options(context, options)), [a, b, c], options, stat)
  contains
    pure logical function is_trans(letter)
      character, intent(in), optional :: letter
      is_trans = .true.
      if (present(letter)) is_trans = scan(letter, 'NnTtCc') > 0
    end function
  end subroutine

  ! generic wn_contract
  subroutine contract_views(context, subscripts, inputs, out, options, stat)
    type(wn_context), intent(in) :: context
    character(*), intent(in) :: subscripts
    type(wn_view), intent(in) :: inputs(:), out
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_contract(context%handle, trim(subscripts)//c_null_char, [inputs], size(inputs, kind=c_int), &
                                out, c_options(context, options)), [inputs, out], options, stat)
  end subroutine

  pure integer(c_int) function sum_unless(combine)
    integer(c_int), intent(in), optional :: combine
    sum_unless = wn_op_sum
    if (present(combine)) sum_unless = combine
  end function

  ! generic wn_gather_scatter
  subroutine gather_scatter_views(context, numbering, u, combine, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_global_numbering), intent(in) :: numbering
    type(wn_view), intent(in) :: u(:)
    integer(c_int), intent(in), optional :: combine
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_gather_scatter(context%handle, numbering%handle, sum_unless(combine), &
                     reversed(u), size(u, kind=c_int), c_options(context, options)), u, options, stat)
  end subroutine

  ! generic wn_pack_shared
  subroutine pack_shared_views(context, numbering, u, message, combine, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_global_numbering), intent(in) :: numbering
    type(wn_view), intent(in) :: u(:), message
    integer(c_int), intent(in), optional :: combine
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_pack_shared(context%handle, numbering%handle, sum_unless(combine), &
                     reversed(u), size(u, kind=c_int), reversed(message), c_options(context, options)), &
                     [u, message], options, stat)
  end subroutine

  ! generic wn_unpack_shared
  subroutine unpack_shared_views(context, numbering, message, u, combine, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_global_numbering), intent(in) :: numbering
    type(wn_view), intent(in) :: message, u(:)
    integer(c_int), intent(in), optional :: combine
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_unpack_shared(context%handle, numbering%handle, sum_unless(combine), &
                     reversed(message), reversed(u), size(u, kind=c_int), c_options(context, options)), &
                     [u, message], options, stat)
  end subroutine

  subroutine wn_update(context, steps, dot, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_update_step), intent(in) :: steps(:)
    type(wn_update_dot), intent(in), optional :: dot
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_update_step) :: turned(size(steps))
    type(wn_update_dot) :: total
    turned = steps
    turned%x = reversed(steps%x)
    turned%y = reversed(steps%y)
    turned%factor = reversed(steps%factor)
    if (present(dot)) total = wn_update_dot(dot%result, reversed(dot%weight), reversed(dot%partner))
    call finish_call(c_update(context%handle, turned, size(steps, kind=c_int), [total], c_options(context, options)), &
                     [steps%x, steps%y, steps%factor, total%weight, total%partner], options, stat)
  end subroutine

  subroutine wn_reduce(context, op, inputs, out, dims, options, stat)
    type(wn_context), intent(in) :: context
    integer(c_int), intent(in) :: op
    type(wn_view), intent(in) :: inputs(:), out
    integer(c_int), intent(in), optional :: dims(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    given = c_options(context, options)
    if (present(dims) .and. size(inputs) > 0 .and. all(inputs%rank >= 0)) then
      if (size(dims) == 0 .or. any(dims < 1 .or. dims > inputs(1)%rank)) then
        call finish(refusal('reduce: dims must list dimensions of x, from 1 to its rank'), stat)
        return
      end if
      call set_axes(given, inputs(1)%rank - dims)
    end if
    call finish_call(c_reduce(context%handle, op, reversed(inputs), size(inputs, kind=c_int), reversed(out), given), &
                     [inputs, out], options, stat)
  end subroutine

  subroutine reduce_and_wait(context, op, inputs, result, options, stat)
    type(wn_context), intent(in) :: context
    integer(c_int), intent(in) :: op
    type(wn_view), intent(in) :: inputs(:)
    type(c_ptr), intent(in) :: result
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_reduce_and_wait(context%handle, op, reversed(inputs), size(inputs, kind=c_int), result, &
                                       c_options(context, options)), inputs, options, stat)
  end subroutine

  ! Fortran's maxloc or minloc, for the op of argmax or argmin.
  subroutine locate(context, op, x, out, dim, options, stat)
    type(wn_context), intent(in) :: context
    integer(c_int), intent(in) :: op
    type(wn_view), intent(in) :: x, out
    integer(c_int), intent(in), optional :: dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    type(wn_options) :: given
    given = c_options(context, options)
    if (present(dim) .and. x%rank >= 0) then
      if (dim < 1 .or. dim > x%rank) then
        call finish(refusal('reduce: dim must be a dimension of x, from 1 to its rank'), stat)
        return
      end if
      call set_axes(given, [x%rank - dim])
    end if
    call finish_call(c_detail_locate(context%handle, op, reversed(x), reversed(out), given), [x, out], options, stat)
  end subroutine

  subroutine locate_and_wait(context, op, x, at, options, stat)
    type(wn_context), intent(in) :: context
    integer(c_int), intent(in) :: op
    type(wn_view), intent(in) :: x
    integer(c_int64_t), intent(inout) :: at(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    integer(c_int64_t), target :: rest
    integer(c_int) :: status, axis
    if (x%rank >= 0 .and. size(at) /= x%rank) then
      call finish(refusal('reduce: at must have an element for each dimension of x'), stat)
    else if (any(x%extents(:min(x%rank, wn_max_rank)) == 0)) then
      at = 0
      call finish(wn_success, stat)
    else
      status = c_reduce_and_wait(context%handle, op, [reversed(x)], 1_c_int, c_loc(rest), c_options(context, options))
      do axis = 1, merge(x%rank, 0, status == wn_success)
        at(axis) = modulo(rest, x%extents(axis)) + 1
        rest = rest/x%extents(axis)
      end do
      call finish_call(status, [x], options, stat)
    end if
  end subroutine

  ! generic wn_fill
  subroutine fill_views(context, number, y, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_scalar), intent(in) :: number
    type(wn_view), intent(in) :: y
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_fill(context%handle, number, reversed(y), c_options(context, options)), [y], options, stat)
  end subroutine

  ! Each band is (band, rank), and each gamma (rank, length). wn_view() stands for a variable that has no gamma.
  ! generic wn_create
  subroutine create_operator(line_operator, context, bands, gammas, positive_definite, stat)
    type(wn_line_operator), intent(out) :: line_operator
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: bands(:)
    type(wn_view), intent(in), optional :: gammas(:)
    logical, intent(in), optional :: positive_definite
    integer(c_int), intent(out), optional :: stat
    type(wn_line_system) :: systems(size(bands))
    systems%band = reversed(bands)
    systems%positive_definite = 0
    if (present(positive_definite)) systems%positive_definite = merge(1, 0, positive_definite)
    if (present(gammas)) then
      if (size(gammas) /= size(bands)) then
        call finish(refusal('line operator: there must be a gamma for each band'), stat, [bands, gammas])
        return
      end if
      systems%gamma = gammas
    end if
    call finish(c_create_line_operator(context%handle, systems, size(systems, kind=c_int), line_operator%handle), &
                stat, [systems%band, systems%gamma])
  end subroutine

  ! generic wn_solve_lines
  subroutine solve_lines_views(context, operators, dims, in, out, variable_dim, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_line_operator), intent(in) :: operators(:)
    integer(c_int), intent(in) :: dims(:)
    type(wn_view), intent(in) :: in, out
    integer(c_int), intent(in), optional :: variable_dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    integer(c_int) :: variable_axis, i
    logical :: fits
    fits = size(dims) == size(operators) .and. all(dims >= 1 .and. dims <= in%rank)
    variable_axis = -1
    if (present(variable_dim)) then
      fits = fits .and. variable_dim >= 1 .and. variable_dim <= in%rank
      variable_axis = in%rank - variable_dim
    end if
    if (.not. fits) then
      call finish(refusal('lines: each operator needs one of dims, and every dimension is from 1 to the rank of in'), &
                  stat, [in])
      return
    end if
    call finish_call(c_solve_lines(context%handle, &
                                   [(wn_line_sweep(operators(i)%handle, in%rank - dims(i)), i=1, size(dims))], &
                                   size(dims, kind=c_int), variable_axis, reversed(in), reversed(out), &
                                   c_options(context, options)), [in, out], options, stat)
  end subroutine

  ! The first `lower` of the diagonals lie below the main one.
  ! generic wn_solve_banded
  subroutine solve_banded_any_band(context, diagonals, lower, b, x, dim, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: diagonals(:), b, x
    integer(c_int), intent(in) :: lower, dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    if (dim < 1 .or. dim > b%rank) then
      call finish(refusal('banded: dim must be from 1 to the rank of b'), stat, [b])
      return
    end if
    call finish_call(c_solve_banded(context%handle, reversed(diagonals), size(diagonals, kind=c_int), lower, &
                                    reversed(b), reversed(x), b%rank - dim, c_options(context, options)), &
                     [diagonals, b, x], options, stat)
  end subroutine

  ! For the forms with three and with five arrays.
  subroutine solve_banded_views(context, diagonals, b, x, dim, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: diagonals(:), b, x
    integer(c_int), intent(in) :: dim
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call solve_banded_any_band(context, diagonals, size(diagonals, kind=c_int)/2, b, x, dim, options, stat)
  end subroutine

  ! odd(axis, table) and periodic(axis) follow an array's axes: (column, row, layer).
  ! generic wn_create
  subroutine create_tables(tables, context, w, odd, periodic, stat)
    type(wn_field_tables), intent(out) :: tables
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: w(:)
    logical, intent(in), optional :: odd(:, :), periodic(3)
    integer(c_int), intent(out), optional :: stat
    integer(c_int) :: odd_flags(3, size(w)), periodic_flags(3)
    odd_flags = 0
    periodic_flags = 0
    if (present(periodic)) periodic_flags = merge(1, 0, periodic(3:1:-1))
    if (present(odd)) then
      if (any(shape(odd) /= shape(odd_flags))) then
        call finish(refusal('field tables: odd must have 3 rows, and a column for each table'), stat, w)
        return
      end if
      odd_flags = merge(1, 0, odd(3:1:-1, :))
    end if
    call finish(c_create_field_tables(context%handle, reversed(w), size(w, kind=c_int), odd_flags, periodic_flags, &
                                      tables%handle), stat, w)
  end subroutine

  ! generic wn_field_sum
  subroutine field_sum_views(context, tables, m, h, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_field_tables), intent(in) :: tables
    type(wn_view), intent(in) :: m(:), h(:)
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    if (size(h) /= size(m)) then
      call finish(refusal('field: h must have as many components as m'), stat)
      return
    end if
    call finish_call(c_field_sum(context%handle, tables%handle, reversed(m), reversed(h), size(m, kind=c_int), &
                                 c_options(context, options)), [m, h], options, stat)
  end subroutine

  ! generic wn_create
  subroutine create_filter(filter, context, w, stat)
    type(wn_conv_filter), intent(out) :: filter
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: w
    integer(c_int), intent(out), optional :: stat
    call finish(c_create_conv_filter(context%handle, reversed(w), filter%handle), stat, [w])
  end subroutine

  subroutine conv_filter_views(context, x, w, y, options, stat)
    type(wn_context), intent(in) :: context
    type(wn_view), intent(in) :: x, y
    type(wn_conv_filter), intent(in) :: w
    type(wn_options), intent(in), optional :: options
    integer(c_int), intent(out), optional :: stat
    call finish_call(c_conv_with_filter(context%handle, reversed(x), w%handle, reversed(y), &
                                        c_options(context, options)), [x, y], options, stat)
  end subroutine
#include "generated/view_procedures.inc"
end module
