/* What only a C compiler can write: zeros in initialisers, and members that are left out. */
#include <stdio.h>
#include <string.h>
#include <warpnest/warpnest.h>

static int failures = 0;

static void check(const char* promise, int holds) {
  if (holds) return;
  printf("FAILED: %s (the last error is \"%s\")\n", promise, wn_last_error());
  ++failures;
}

static wn_view pair(const double* data) { return wn_row_major(data, WN_F64, 1, (int64_t[]){2}); }

/* The first element after axpby of (1, 2) and (10, 20), or -1 if the call is refused. */
static double axpby(const wn_context* host, wn_options options) {
  double x[] = {1, 2}, y[] = {10, 20};
  return wn_axpby(host, pair(x), pair(y), &options) == WN_SUCCESS ? y[0] : -1;
}

static void factors(const wn_context* host) {
  static const wn_options in_static_storage;
  wn_options cleared;
  memset(&cleared, 0, sizeof cleared);
  check("all zeros are the defaults",
        axpby(host, (wn_options){0}) == 11 && axpby(host, in_static_storage) == 11 && axpby(host, cleared) == 11);
  check("a factor that is left out has its default", axpby(host, (wn_options){.alpha = wn_real(2)}) == 12);
  check("wn_real(0) is zero", axpby(host, (wn_options){.alpha = wn_real(2), .beta = wn_real(0)}) == 2);
  /* Other compilers refuse these. */
#if defined(__DECIMAL_BID_FORMAT__) && !defined(__clang__)
  check("a written beta of 0 is zero", axpby(host, (wn_options){.alpha = wn_real(2), .beta = 0}) == 2);
  check("so is 0.0", axpby(host, (wn_options){.beta = 0.0}) == 1 && axpby(host, (wn_options){.beta = -0.0F}) == 1);
  check("a written alpha of 0 is zero", axpby(host, (wn_options){.alpha = 0}) == 10);
  check("another bare number is refused",
        axpby(host, (wn_options){.alpha = 2}) == -1 && strstr(wn_last_error(), "wn_real") != NULL);
  double x[] = {1, 2}, y[] = {10, 20};
  wn_plan* plan = NULL;
  wn_plan_axpby(host, pair(x), pair(y), &(wn_options){.beta = wn_real(5)}, &plan);
  wn_run(plan, (wn_view[]){pair(x), pair(y)}, 2, &(wn_options){.beta = 0});
  check("a written 0 overrides a plan's factor", y[1] == 2);
  wn_destroy_plan(plan);
#endif
}

/* The sum of a view, or -1 if it is refused. */
static double sum(const wn_context* host, wn_view x) {
  double total = -1;
  wn_reduce_and_wait(host, WN_SUM, &x, 1, &total, NULL);
  return total;
}

static void views(const wn_context* host) {
  const double x[] = {1, 2, 3, 4, 5, 6};
  wn_view by_hand = {.data = x, .type = WN_F64, .rank = 2, .extents = {2, 3}};
  check("strides that are left out are refused", sum(host, by_hand) == -1 && strstr(wn_last_error(), "stride") != NULL);
  by_hand.strides[1] = 1;
  check("so is one of them", sum(host, by_hand) == -1);
  by_hand.broadcasts = 1;
  check("a broadcast is asked for by name", sum(host, by_hand) == 12);
  check("whole strides need no flag", sum(host, (wn_view){x, WN_F64, 2, {2, 3}, {3, 1}}) == 21);
  check("a rank that is left out is refused", sum(host, (wn_view){.data = x, .type = WN_F64, .extents = {6}}) == -1);
  wn_view packed = wn_row_major(x, WN_F64, 2, (int64_t[]){2, 3});
  packed.strides[0] = 0;
  check("a helper's view may be given a stride of 0", sum(host, packed) == 12);
}

int main(void) {
  wn_context* host = NULL;
  wn_create_reference_context(&host);
  factors(host);
  views(host);
#ifdef BRACED_ZERO
  axpby(host, (wn_options){.beta = {0}});
#endif
  check("a context can be trimmed", wn_trim(host) == WN_SUCCESS);
  wn_destroy_context(host);
  return failures;
}
