#include <warpnest/warpnest.hpp>

template class warpnest::view<float>;
template class warpnest::buffer<double>;
template class warpnest::scalar<float>;
template class warpnest::gemm_plan<double>;
template class warpnest::pointer_batch<const float>;
template class warpnest::contract_plan<float>;
template class warpnest::reduce_plan<int>;
template class warpnest::spectral::laplacian_plan<float>;
template class warpnest::line_operator<float>;
template class warpnest::lines_plan<double>;
template class warpnest::field_tables<float>;
template class warpnest::field_plan<double>;
template class warpnest::conv_filter<float>;
template class warpnest::conv_plan<float>;
template class warpnest::gather_scatter_plan<float>;
template class warpnest::pack_shared_plan<float>;
template class warpnest::unpack_shared_plan<float>;
template class warpnest::update_plan<double>;
template class warpnest::fill_plan<long>;
template class warpnest::axpby_plan<float>;

double use(const warpnest::context& ctx, const warpnest::view<double>& x) {
  warpnest::fill(ctx, 1, x);
  warpnest::sum(ctx, x, x);
  return warpnest::dot_and_wait(ctx, x, x);
}
