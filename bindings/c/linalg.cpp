/// Batches of small matrices.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;
using detail::linalg_operation;
using linalg::op;

WN_OPERATION(lu, (wn_view a, wn_view factors, wn_view pivots), linalg_operation(op::lu), {a, factors, pivots})

WN_OPERATION(cholesky, (wn_view a, wn_view factor), linalg_operation(op::cholesky), {a, factor})

WN_OPERATION(solve, (wn_view a, wn_view b, wn_view x), linalg_operation(op::solve), {a, b, x})

WN_OPERATION(solve_spd, (wn_view a, wn_view b, wn_view x), linalg_operation(op::solve_spd), {a, b, x})

WN_OPERATION(lu_solve, (wn_view factors, wn_view pivots, wn_view b, wn_view x), linalg_operation(op::lu_solve),
             {factors, pivots, b, x})

WN_OPERATION(cholesky_solve, (wn_view factor, wn_view b, wn_view x), linalg_operation(op::cholesky_solve),
             {factor, b, x})

WN_OPERATION(inverse, (wn_view a, wn_view inverse), linalg_operation(op::inverse), {a, inverse})

WN_OPERATION(det, (wn_view a, wn_view det), linalg_operation(op::det), {a, det})

WN_OPERATION(slogdet, (wn_view a, wn_view sign, wn_view logarithm), linalg_operation(op::slogdet), {a, sign, logarithm})

WN_OPERATION(eigh, (wn_view a, wn_view values, wn_view vectors), linalg_operation(op::eigh), {a, values, vectors})

WN_OPERATION(eigvalsh, (wn_view a, wn_view values), linalg_operation(op::eigvalsh), {a, values})
