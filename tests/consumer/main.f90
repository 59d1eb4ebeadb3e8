program consumer
  use warpnest
  implicit none
  type(wn_context) :: host
  call wn_create_reference_context(host)
  print '(i0)', nint(wn_dot_and_wait(host, [1d0, 2d0], [3d0, 4d0]))
  call wn_destroy(host)
end program
