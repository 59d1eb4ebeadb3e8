! Makes the view of an array of any element type.
module warpnest_arrays
  use warpnest_handles
  implicit none
  private
  public :: view_of

  interface view_of
    module procedure view_of_i32, view_of_i64, view_of_f32, view_of_f64, view_of_c64, view_of_c128
  end interface

contains

#define ELEMENT integer(c_int32_t)
#define TYPE_CODE wn_i32
#define VIEW_OF view_of_i32
#define NEXT_ALONG next_i32
#include "view_of.inc"

#define ELEMENT integer(c_int64_t)
#define TYPE_CODE wn_i64
#define VIEW_OF view_of_i64
#define NEXT_ALONG next_i64
#include "view_of.inc"

#define ELEMENT real(c_float)
#define TYPE_CODE wn_f32
#define VIEW_OF view_of_f32
#define NEXT_ALONG next_f32
#include "view_of.inc"

#define ELEMENT real(c_double)
#define TYPE_CODE wn_f64
#define VIEW_OF view_of_f64
#define NEXT_ALONG next_f64
#include "view_of.inc"

#define ELEMENT complex(c_float_complex)
#define TYPE_CODE wn_c64
#define VIEW_OF view_of_c64
#define NEXT_ALONG next_c64
#include "view_of.inc"

#define ELEMENT complex(c_double_complex)
#define TYPE_CODE wn_c128
#define VIEW_OF view_of_c128
#define NEXT_ALONG next_c128
#include "view_of.inc"
end module
