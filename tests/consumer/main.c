#include <stdio.h>
#include <warpnest/warpnest.h>

int main(void) {
  const double a[] = {1, 2}, b[] = {3, 4};
  double c = 0;
  wn_context* host = NULL;
  if (wn_create_reference_context(&host) != WN_SUCCESS ||
      wn_gemm(host, wn_row_major(a, WN_F64, 2, (int64_t[]){1, 2}), wn_row_major(b, WN_F64, 2, (int64_t[]){2, 1}),
              wn_row_major(&c, WN_F64, 2, (int64_t[]){1, 1}), &(wn_options){.alpha = wn_real(1)}) != WN_SUCCESS) {
    puts(wn_last_error());
    return 1;
  }
  wn_destroy_context(host);
  printf("%g\n", c);
  return 0;
}
