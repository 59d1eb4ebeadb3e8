! The body of the module for one ELEMENT type. OTHER_KIND is defined for real and complex ones, and MAGNITUDE is the
! type of an absolute value. FACTOR makes a wn_scalar.
  use warpnest_arrays
  use warpnest_views
  implicit none
  private
#include "generated/any_type_interfaces.inc"
#ifndef IS_COMPLEX
#include "generated/ordered_interfaces.inc"
#endif
#ifdef OTHER_KIND
#include "generated/inexact_interfaces.inc"
#endif
#if defined(OTHER_KIND) && !defined(IS_COMPLEX)
#include "generated/real_interfaces.inc"
#endif
  integer(c_int), parameter :: element_type = TYPE_CODE
contains
#include "any_type.inc"
#include "generated/any_type_procedures.inc"
#ifndef IS_COMPLEX
#include "generated/ordered_procedures.inc"
#endif
#ifdef OTHER_KIND
#include "inexact.inc"
#include "generated/inexact_procedures.inc"
#endif
#if defined(OTHER_KIND) && !defined(IS_COMPLEX)
#include "real.inc"
#include "generated/real_procedures.inc"
#endif
#undef ELEMENT
#undef TYPE_CODE
#undef OTHER_KIND
