/// Everything that a program compiled by a plain C++ compiler needs.
#pragma once

#include "warpnest/buffer.hpp"
#include "warpnest/context.hpp"
#include "warpnest/contract.hpp"
#include "warpnest/conv.hpp"
#include "warpnest/demag.hpp"
#include "warpnest/error.hpp"
#include "warpnest/field.hpp"
#include "warpnest/gemm.hpp"
#include "warpnest/layout.hpp"
#include "warpnest/lines.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/reduce.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/spectral.hpp"
#include "warpnest/update.hpp"
#include "warpnest/view.hpp"
