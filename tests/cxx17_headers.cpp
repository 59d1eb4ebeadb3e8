#include <warpnest/warpnest.hpp>

template class warpnest::view<float>;
template class warpnest::buffer<double>;
template class warpnest::scalar<float>;
template class warpnest::gemm_plan<double>;
