! A micromagnetic field sum as an OpenACC loop, and as the one call that replaces it. The arrays have a spare row and
! column, so the call takes sections of them, in place.
program field_sum
  use, intrinsic :: iso_fortran_env, only: real64
  use offload
  use warpnest
  implicit none
  integer, parameter :: nx = 40, nz = 40, layers = 1
  ! (|column offset|, |row offset|, source layer, target layer, table), with the tables 11, 12, 13, 21 and so on.
  real(real64), save :: w(0:nx - 1, 0:nz - 1, layers, layers, 9)
  real(real64), save, dimension(nx + 1, nz + 1, layers, 3) :: m, by_loop = 0, by_call = 0
  real(real64) :: scale(nx, nz, layers), times(0:2)
  type(wn_context) :: gpu
  type(wn_field_tables) :: tables
  integer :: repeats, run

  call start(gpu, repeats)
  call random_number(w)
  call random_number(m)
  call random_number(scale)
  call wn_create(tables, gpu, w)

  !$acc data copyin(w, m, scale) copy(by_loop, by_call)
  call with_loop(w, scale, m, by_loop)
  call with_warpnest(scale, m, by_call)
  times(0) = seconds()
  do run = 1, repeats
    call with_loop(w, scale, m, by_loop)
  end do
  times(1) = seconds()
  do run = 1, repeats
    call with_warpnest(scale, m, by_call)
  end do
  times(2) = seconds()
  !$acc end data

  call report('The field sum of 40 x 40 cells', (times(1) - times(0))/repeats, (times(2) - times(1))/repeats, &
              norm2(by_call - by_loop)/norm2(by_loop))
  call wn_destroy(tables)
  call wn_destroy(gpu)

contains

  subroutine with_loop(w, scale, m, h)
    real(real64), intent(in) :: w(0:nx - 1, 0:nz - 1, layers, layers, 9), scale(nx, nz, layers)
    real(real64), intent(in) :: m(nx + 1, nz + 1, layers, 3)
    real(real64), intent(inout) :: h(nx + 1, nz + 1, layers, 3)
    real(real64) :: total
    integer :: i, j, t, p, si, sj, s, q
    !$acc parallel loop gang collapse(4) private(total) present(w, scale, m, h) async(queue)
    do p = 1, 3
      do t = 1, layers
        do j = 1, nz
          do i = 1, nx
            total = 0
            !$acc loop vector collapse(4) reduction(+:total)
            do q = 1, 3
              do s = 1, layers
                do sj = 1, nz
                  do si = 1, nx
                    total = total + scale(si, sj, s)*w(abs(i - si), abs(j - sj), s, t, 3*(p - 1) + q)*m(si, sj, s, q)
                  end do
                end do
              end do
            end do
            h(i, j, t, p) = h(i, j, t, p) + total
          end do
        end do
      end do
    end do
  end subroutine

  subroutine with_warpnest(scale, m, h)
    real(real64), intent(in) :: scale(nx, nz, layers), m(nx + 1, nz + 1, layers, 3)
    real(real64), intent(inout) :: h(nx + 1, nz + 1, layers, 3)
    !$acc host_data use_device(scale, m, h)
    call wn_field_sum(gpu, tables, m(:nx, :nz, :, 1), m(:nx, :nz, :, 2), m(:nx, :nz, :, 3), &
                      h(:nx, :nz, :, 1), h(:nx, :nz, :, 2), h(:nx, :nz, :, 3), scale=scale, beta=1.0_real64)
    !$acc end host_data
  end subroutine
end program
