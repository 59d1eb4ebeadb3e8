! The types and functions of warpnest.h, which describes them.
module warpnest_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: wn_scalar
    private
    integer(c_int64_t) :: opaque(6) = 0
  end type

#include "generated/c_api.inc"

  interface wn_real; procedure c_real; end interface
  interface wn_complex; procedure c_complex; end interface
  interface wn_integer; procedure c_integer; end interface
  interface wn_scalar_at; procedure c_scalar_at; end interface
  interface wn_ratio; procedure c_ratio; end interface
  interface wn_conjugated; procedure c_conjugated; end interface

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine set_axes(options, axes)
    type(wn_options), intent(inout) :: options
    integer(c_int), intent(in) :: axes(:)
    options%axis_mask = iany(ibset(0_c_int, axes))
  end subroutine
end module
