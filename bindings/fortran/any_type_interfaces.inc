  use warpnest_views
  implicit none
  private

  public :: wn_view_of, wn_fill, wn_sum, wn_sum_and_wait, wn_dot, wn_dot_and_wait, wn_weighted_dot, &
      wn_weighted_dot_and_wait, wn_min, wn_min_and_wait, wn_max, wn_max_and_wait, wn_max_abs, wn_max_abs_and_wait, &
      wn_argmin, wn_argmin_and_wait, wn_argmax, wn_argmax_and_wait, wn_minloc, wn_minloc_and_wait, wn_maxloc, &
      wn_maxloc_and_wait
  interface wn_view_of
    module procedure view_of, sized_view
  end interface
  interface wn_fill
    module procedure fill
  end interface
  interface wn_sum
    module procedure sum_of
  end interface
  interface wn_sum_and_wait
    module procedure sum_and_wait
  end interface
  interface wn_dot
    module procedure dot_of
  end interface
  interface wn_dot_and_wait
    module procedure dot_and_wait
  end interface
  interface wn_weighted_dot
    module procedure weighted_dot_of
  end interface
  interface wn_weighted_dot_and_wait
    module procedure weighted_dot_and_wait
  end interface
  interface wn_min
    module procedure min_of
  end interface
  interface wn_min_and_wait
    module procedure min_and_wait
  end interface
  interface wn_max
    module procedure max_of
  end interface
  interface wn_max_and_wait
    module procedure max_and_wait
  end interface
  interface wn_max_abs
    module procedure max_abs_of
  end interface
  interface wn_max_abs_and_wait
    module procedure max_abs_and_wait
  end interface
  interface wn_argmin
    module procedure argmin_of
  end interface
  interface wn_argmin_and_wait
    module procedure argmin_and_wait
  end interface
  interface wn_argmax
    module procedure argmax_of
  end interface
  interface wn_argmax_and_wait
    module procedure argmax_and_wait
  end interface
  interface wn_minloc
    module procedure minloc_of
  end interface
  interface wn_minloc_and_wait
    module procedure minloc_and_wait
  end interface
  interface wn_maxloc
    module procedure maxloc_of
  end interface
  interface wn_maxloc_and_wait
    module procedure maxloc_and_wait
  end interface
