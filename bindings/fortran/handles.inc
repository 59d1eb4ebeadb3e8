! Contexts and constant data, failures, and the helpers that run on the host.
module warpnest_handles
  use, intrinsic :: iso_fortran_env, only: error_unit
  use warpnest_c
  implicit none

  ! The ranks that mark the view of an array which cannot be used. The C API refuses any negative one.
  integer(c_int), parameter :: assumed_size = -1, uneven = -2, not_contiguous = -3, too_short = -4

  type, bind(c) :: wn_context
    type(c_ptr) :: handle = c_null_ptr, stream = c_null_ptr
  end type

  type, bind(c) :: wn_line_operator
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: wn_field_tables
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: wn_conv_filter
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: wn_unequal_batch
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: wn_global_numbering
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface wn_create
    module procedure create_context, create_unequal_batch, create_global_numbering
  end interface
  interface wn_destroy
    module procedure destroy_context, destroy_line_operator, destroy_field_tables, destroy_conv_filter, &
      destroy_unequal_batch, destroy_global_numbering
  end interface
  interface wn_set_stream
    module procedure set_stream, set_stream_from_integer
  end interface

contains

  function wn_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  integer(c_int) function refusal(message)
    character(*), intent(in) :: message
    refusal = c_detail_refuse(message//c_null_char)
  end function

  ! Hands a status to the caller, or stops the program on a failure if the caller gave no stat.
  subroutine finish(status, stat, views)
    integer(c_int), value :: status
    integer(c_int), intent(out), optional :: stat
    type(wn_view), intent(in), optional :: views(:)
    if (status /= wn_success .and. present(views)) then
      if (any(views%rank == assumed_size)) &
        status = refusal('an array has an assumed size, so its shape cannot be read; give the sizes too')
      if (any(views%rank == uneven)) &
        status = refusal('an array section cannot be used in place, since it does not step by whole elements')
      if (any(views%rank == not_contiguous)) &
        status = refusal('an array with explicit sizes must be contiguous; leave the sizes out for a section')
      if (any(views%rank == too_short)) status = refusal('an array has fewer elements than its explicit sizes say')
    end if
    if (present(stat)) then
      stat = status
    else if (status /= wn_success) then
      write (error_unit, '(2a)') 'warpnest: ', wn_last_error()
      error stop 1
    end if
  end subroutine

  logical function wn_gpu_available()
    wn_gpu_available = c_gpu_available() /= 0
  end function

  ! On the CUDA device of this number, from 0, or else on the current one.
  subroutine create_context(context, device, use_tables, allow_jit, allow_vendor, stat, allow_pageable_memory)
    type(wn_context), intent(out) :: context
    integer(c_int), intent(in), optional :: device
    logical, intent(in), optional :: use_tables, allow_jit, allow_vendor, allow_pageable_memory
    integer(c_int), intent(out), optional :: stat
    type(wn_context_options) :: options
    integer(c_int) :: number
    number = -1
    if (present(device)) number = device
    if (present(use_tables)) options%no_tables = merge(0_c_int, 1_c_int, use_tables)
    if (present(allow_jit)) options%no_jit = merge(0_c_int, 1_c_int, allow_jit)
    if (present(allow_vendor)) options%no_vendor = merge(0_c_int, 1_c_int, allow_vendor)
    if (present(allow_pageable_memory)) options%allow_pageable_memory = merge(1_c_int, 0_c_int, allow_pageable_memory)
    call finish(c_create_context(number, options, context%handle), stat)
  end subroutine

  subroutine wn_create_reference_context(context, stat)
    type(wn_context), intent(out) :: context
    integer(c_int), intent(out), optional :: stat
    call finish(c_create_reference_context(context%handle), stat)
  end subroutine

  ! The stream of this variable's later calls. A copy of the context can have another.
  subroutine set_stream(context, stream)
    type(wn_context), intent(inout) :: context
    type(c_ptr), intent(in) :: stream
    context%stream = stream
  end subroutine

  subroutine set_stream_from_integer(context, stream)
    type(wn_context), intent(inout) :: context
    integer(c_intptr_t), intent(in) :: stream
    context%stream = transfer(stream, c_null_ptr)
  end subroutine

  subroutine wn_wait(context, stat)
    type(wn_context), intent(in) :: context
    integer(c_int), intent(out), optional :: stat
    call finish(c_wait(context%handle), stat)
  end subroutine

  subroutine wn_trim(context, stat)
    type(wn_context), intent(in) :: context
    integer(c_int), intent(out), optional :: stat
    call finish(c_trim(context%handle), stat)
  end subroutine

  ! Newell's tensor for arrays (x, y, z), with elements of wn_f32 or wn_f64.
  ! layers(:, k) are the bottom and the thickness of layer k.
  subroutine wn_create_demag_tables(tables, context, element_type, cells, cell, stat, periodic, images, layers)
    type(wn_field_tables), intent(out) :: tables
    type(wn_context), intent(in) :: context
    integer(c_int), intent(in) :: element_type, cells(3)
    real(c_double), intent(in) :: cell(3)
    integer(c_int), intent(out), optional :: stat
    logical, intent(in), optional :: periodic(3)
    integer(c_int), intent(in), optional :: images(3)
    real(c_double), intent(in), optional :: layers(:, :)
    integer(c_int) :: flags(3)
    integer(c_int64_t) :: counts(3)
    flags = 0
    counts = 0
    if (present(periodic)) flags = merge(1, 0, periodic)
    if (present(images)) counts = images
    if (.not. present(layers)) then
      call create()
    else if (all(shape(layers) == [2, cells(3)])) then
      call create(reshape(layers, [size(layers)]))
    else
      call finish(refusal('demag_tables: layers must have 2 rows, and a column for each cell along z'), stat)
    end if
  contains
    subroutine create(packed)
      real(c_double), intent(in), optional :: packed(*)
      call finish(c_create_demag_tables_with(context%handle, element_type, int(cells, c_int64_t), cell, flags, counts, &
                                             packed, tables%handle), stat)
    end subroutine
  end subroutine

  subroutine wn_newell_tensor(offset, cell, tensor, stat)
    integer(c_int), intent(in) :: offset(3)
    real(c_double), intent(in) :: cell(3)
    real(c_double), intent(inout) :: tensor(3, 3)
    integer(c_int), intent(out), optional :: stat
    real(c_double) :: packed(6)
    integer(c_int) :: status
    status = c_newell_tensor(int(offset, c_int64_t), cell, packed)
    if (status == wn_success) tensor = reshape(packed([1, 2, 3, 2, 4, 5, 3, 5, 6]), [3, 3])
    call finish(status, stat)
  end subroutine

  subroutine create_unequal_batch(batch, context, products, trans_a, trans_b, stat)
    type(wn_unequal_batch), intent(out) :: batch
    type(wn_context), intent(in) :: context
    type(wn_gemm_product), intent(in) :: products(:)
    character, intent(in), optional :: trans_a, trans_b
    integer(c_int), intent(out), optional :: stat
    integer(c_signed_char) :: letters(2)
    letters = ichar('N', c_signed_char)
    if (present(trans_a)) letters(1) = ichar(trans_a, c_signed_char)
    if (present(trans_b)) letters(2) = ichar(trans_b, c_signed_char)
    call finish(c_create_unequal_batch(context%handle, products, size(products, kind=c_int64_t), letters(1), &
                                       letters(2), batch%handle), stat)
  end subroutine

  ! numbers follows a field's array element order. Masked points count from 1.
  subroutine create_global_numbering(numbering, context, numbers, masked, shared_numbers, shared_ranks, rank, stat)
    type(wn_global_numbering), intent(out) :: numbering
    type(wn_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: numbers(:)
    integer(c_int64_t), intent(in), optional :: shared_numbers(:)
    integer(c_int), intent(in), optional :: masked(:), shared_ranks(:), rank
    integer(c_int), intent(out), optional :: stat
    integer(c_int64_t), allocatable, target :: points(:), shared(:), ranks(:)
    type(wn_numbering_options) :: given
    allocate (points(0), shared(0), ranks(0))
    if (present(masked)) points = masked - 1_c_int64_t
    if (present(shared_numbers)) shared = shared_numbers
    if (present(shared_ranks)) ranks = shared_ranks
    if (any(points < 0 .or. points >= size(numbers, kind=c_int64_t))) then
      call finish(refusal('gather_scatter: masked has a point that is not between 1 and size(numbers)'), stat)
    else if (size(shared) /= size(ranks)) then
      call finish(refusal('gather_scatter: shared_numbers and shared_ranks differ in size'), stat)
    else
      given = wn_numbering_options(masked_count=size(points), slots=size(shared))
      if (size(points) > 0) given%masked = c_loc(points)
      if (size(shared) > 0) given%shared_numbers = c_loc(shared)
      if (size(shared) > 0) given%shared_ranks = c_loc(ranks)
      if (present(rank)) given%rank = rank
      call finish(c_create_global_numbering(context%handle, numbers, size(numbers, kind=c_int64_t), given, &
                                            numbering%handle), stat)
    end if
  end subroutine

  subroutine destroy_global_numbering(object)
    type(wn_global_numbering), intent(inout) :: object
    call c_destroy_global_numbering(object%handle)
    object = wn_global_numbering()
  end subroutine

  subroutine destroy_unequal_batch(object)
    type(wn_unequal_batch), intent(inout) :: object
    call c_destroy_unequal_batch(object%handle)
    object = wn_unequal_batch()
  end subroutine

  subroutine destroy_context(object)
    type(wn_context), intent(inout) :: object
    call c_destroy_context(object%handle)
    object = wn_context()
  end subroutine

  subroutine destroy_line_operator(object)
    type(wn_line_operator), intent(inout) :: object
    call c_destroy_line_operator(object%handle)
    object = wn_line_operator()
  end subroutine

  subroutine destroy_field_tables(object)
    type(wn_field_tables), intent(inout) :: object
    call c_destroy_field_tables(object%handle)
    object = wn_field_tables()
  end subroutine

  subroutine destroy_conv_filter(object)
    type(wn_conv_filter), intent(inout) :: object
    call c_destroy_conv_filter(object%handle)
    object = wn_conv_filter()
  end subroutine

  subroutine wn_gll(nodes, weights, stat)
    real(c_double), intent(inout) :: nodes(:), weights(:)
    integer(c_int), intent(out), optional :: stat
    if (size(weights) /= size(nodes)) then
      call finish(refusal('wn_gll: weights must have the size of nodes'), stat)
    else
      call finish(c_gll(size(nodes, kind=c_int), nodes, weights), stat)
    end if
  end subroutine

  subroutine wn_gauss(nodes, weights, stat)
    real(c_double), intent(inout) :: nodes(:), weights(:)
    integer(c_int), intent(out), optional :: stat
    if (size(weights) /= size(nodes)) then
      call finish(refusal('wn_gauss: weights must have the size of nodes'), stat)
    else
      call finish(c_gauss(size(nodes, kind=c_int), nodes, weights), stat)
    end if
  end subroutine

  subroutine wn_derivative_matrix(nodes, d, stat)
    real(c_double), intent(in) :: nodes(:)
    real(c_double), intent(inout) :: d(:, :)
    integer(c_int), intent(out), optional :: stat
    real(c_double) :: rows(size(nodes), size(nodes))
    integer(c_int) :: status
    status = c_derivative_matrix(size(nodes, kind=c_int), nodes, rows)
    call take_rows(status, rows, d, stat)
  end subroutine

  subroutine wn_interpolation_matrix(nodes, targets, matrix, stat)
    real(c_double), intent(in) :: nodes(:), targets(:)
    real(c_double), intent(inout) :: matrix(:, :)
    integer(c_int), intent(out), optional :: stat
    real(c_double) :: rows(size(nodes), size(targets))
    integer(c_int) :: status
    status = c_interpolation_matrix(size(nodes, kind=c_int), nodes, size(targets, kind=c_int), targets, rows)
    call take_rows(status, rows, matrix, stat)
  end subroutine

  subroutine take_rows(status, rows, matrix, stat)
    integer(c_int), value :: status
    real(c_double), intent(in) :: rows(:, :)
    real(c_double), intent(inout) :: matrix(:, :)
    integer(c_int), intent(out), optional :: stat
    if (size(matrix, 1) /= size(rows, 2) .or. size(matrix, 2) /= size(rows, 1)) &
      status = refusal('the matrix must have a row for each target point and a column for each node')
    if (status == wn_success) matrix = transpose(rows)
    call finish(status, stat)
  end subroutine
end module
