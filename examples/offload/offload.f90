! What the Fortran examples share: where they run, and how they report.
module offload
  use, intrinsic :: iso_c_binding, only: c_int, c_ptr
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
  use openacc
  use warpnest
  implicit none
  private
  public :: start, seconds, report

  ! The OpenACC queue that the loops and warpnest both use.
  integer, parameter, public :: queue = 1

  interface
    ! gfortran's openacc module lacks it.
    type(c_ptr) function cuda_stream_of(queue) bind(c, name='acc_get_cuda_stream')
      import
      integer(c_int), value :: queue
    end function
  end interface

contains

  ! On the GPU, or with --reference on the host. It returns how often to repeat a timed run.
  subroutine start(context, repeats)
    type(wn_context), intent(out) :: context
    integer, intent(out) :: repeats
    character(12) :: word
    integer :: devices
    call get_command_argument(1, word)
    repeats = 1
    if (word == '--reference') then
      call acc_set_device_type(acc_device_host)
      call wn_create_reference_context(context)
      return
    end if
    devices = acc_get_num_devices(acc_device_nvidia)
    if (devices == 0 .or. word /= '') then
      write (error_unit, '(a)') 'This needs a GPU that OpenACC can use, or else the argument --reference.'
      stop 2, quiet=.true.
    end if
    repeats = 100
    ! OpenACC goes first, so that warpnest joins its CUDA context. A queue has a stream once it has been used.
    call acc_init(acc_device_nvidia)
    !$acc parallel async(queue)
    !$acc end parallel
    call wn_create(context)
    call wn_set_stream(context, cuda_stream_of(queue))
  end subroutine

  ! Waits for the queue.
  real(real64) function seconds()
    integer(int64) :: count, rate
    !$acc wait(queue)
    call system_clock(count, rate)
    seconds = real(count, real64)/real(rate, real64)
  end function

  subroutine report(title, loop_seconds, call_seconds, difference)
    character(*), intent(in) :: title
    real(real64), intent(in) :: loop_seconds, call_seconds, difference
    print '(a)', title
    print '(a, f12.1, a)', '  OpenACC loop', 1e6_real64*loop_seconds, ' us'
    print '(a, f12.1, a)', '  warpnest    ', 1e6_real64*call_seconds, ' us'
    print '(a, es8.1, a)', '  They differ by', difference, ' of the results.'
    if (.not. difference < 1e-13_real64) error stop 'WRONG'
  end subroutine
end module
