! The spectral sum as an OpenACC loop, and as the one call that replaces it.
program spectral_sum
  use, intrinsic :: iso_fortran_env, only: real64
  use offload
  use warpnest
  implicit none
  integer, parameter :: n = 16, elements = 400
  real(real64), allocatable, dimension(:, :, :, :) :: u, v, w, by_loop, by_call
  real(real64) :: d(n, n), times(0:2)
  type(wn_context) :: gpu
  integer :: repeats, run

  call start(gpu, repeats)
  allocate (u(n, n, n, elements), v(n, n, n, elements), w(n, n, n, elements))
  allocate (by_loop, by_call, mold=u)
  call random_number(d)
  call random_number(u)
  call random_number(v)
  call random_number(w)

  !$acc data copyin(d, u, v, w) copyout(by_loop, by_call)
  call with_loop(d, u, v, w, by_loop)
  call with_warpnest(d, u, v, w, by_call)
  times(0) = seconds()
  do run = 1, repeats
    call with_loop(d, u, v, w, by_loop)
  end do
  times(1) = seconds()
  do run = 1, repeats
    call with_warpnest(d, u, v, w, by_call)
  end do
  times(2) = seconds()
  !$acc end data

  call report('The spectral sum of 400 elements of 16^3 points', (times(1) - times(0))/repeats, &
              (times(2) - times(1))/repeats, norm2(by_call - by_loop)/norm2(by_loop))
  call wn_destroy(gpu)

contains

  subroutine with_loop(d, u, v, w, m)
    real(real64), intent(in) :: d(n, n), u(n, n, n, elements), v(n, n, n, elements), w(n, n, n, elements)
    real(real64), intent(out) :: m(n, n, n, elements)
    real(real64) :: total
    integer :: e, i, j, k, l
    !$acc parallel loop gang vector collapse(4) private(total) present(d, u, v, w, m) async(queue)
    do e = 1, elements
      do k = 1, n
        do j = 1, n
          do i = 1, n
            total = 0
            !$acc loop seq
            do l = 1, n
              total = total + d(i, l)*u(l, j, k, e) + d(j, l)*v(i, l, k, e) + d(k, l)*w(i, j, l, e)
            end do
            m(i, j, k, e) = total
          end do
        end do
      end do
    end do
  end subroutine

  subroutine with_warpnest(d, u, v, w, m)
    real(real64), intent(in) :: d(n, n), u(n, n, n, elements), v(n, n, n, elements), w(n, n, n, elements)
    real(real64), intent(inout) :: m(n, n, n, elements)
    !$acc host_data use_device(d, u, v, w, m)
    call wn_spectral_sum(gpu, d, u, v, w, m)
    !$acc end host_data
  end subroutine
end program
