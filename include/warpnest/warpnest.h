/// The C API of warpnest, for C99 and later. Axes, results and messages are those of the C++ headers.
// The Fortran module is generated from this file, and from its comments that start with "Fortran".
#ifndef WARPNEST_WARPNEST_H
#define WARPNEST_WARPNEST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Failures

/// After any but `WN_SUCCESS`, the outputs are untouched and a handle that was to be made is NULL.
typedef enum wn_status {
  WN_SUCCESS,
  WN_INVALID_ARGUMENT,
  WN_LIMIT_EXCEEDED,
  WN_BAD_FILE,
  WN_NO_DEVICE,
  WN_OUT_OF_MEMORY,
  WN_COMPILE_FAILED,
  WN_CUDA_FAILURE,
  WN_INTERNAL_ERROR  ///< A fault in warpnest itself. The others are those of `errc` in error.hpp.
} wn_status;

/// The message of this thread's last failure, which is valid until its next.
const char* wn_last_error(void);

/// Such as "0.2.0".
const char* wn_version(void);

// Contexts

/// Where work runs. It keeps the tables, the plans and the workspace memory, and is safe to use from many threads.
typedef struct wn_context wn_context;

/// All zeros, or NULL in place of it, gives the defaults.
typedef struct wn_context_options {
  int no_tables;           ///< Leaves every choice to the launch model.
  int no_jit;              ///< Uses precompiled kernels alone.
  int no_vendor;           ///< Forbids cuBLAS's kernels.
  const char* config_dir;  ///< In place of WARPNEST_CONFIG_DIR.
  const char* cache_dir;   ///< In place of WARPNEST_CACHE_DIR.
  /// Accepts ordinary host memory on a GPU that can reach it. It must stay allocated until the work has run.
  int allow_pageable_memory;
} wn_context_options;

/// In place of a device's number: the device that is current.
enum { WN_CURRENT_DEVICE = -1 };

/// 1 if CUDA has a device to use, or else 0.
int wn_gpu_available(void);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define wn_create_context wn_create_context_per_thread
#endif
/// For the CUDA device of this number, or `WN_CURRENT_DEVICE`. Calls that name no stream use the default stream of the
/// file that made the context, which is the calling thread's under `--default-stream per-thread`.
wn_status wn_create_context(int device, const wn_context_options* options, wn_context** made);
/// Runs every operation at once, as plain loops on host memory.
wn_status wn_create_reference_context(wn_context** made);
/// Plans and compiles for the GPU that a JSON file describes, and cannot run.
wn_status wn_create_described_context(const char* path, const wn_context_options* options, wn_context** made);
/// Like every `wn_destroy_` function it takes NULL too. Handles may be destroyed in any order.
void wn_destroy_context(wn_context* context);
/// Waits until all work on the device has finished.
wn_status wn_wait(const wn_context* context);
/// Waits, drops the plans that calls have kept, and gives all workspace memory back to the driver.
wn_status wn_trim(const wn_context* context);

// Arrays, factors and options

/// The types of elements. None is 0, so a view whose type was left out is refused. `WN_C64` is a pair of floats, as in
/// `float _Complex`, and `WN_C128` a pair of doubles. `WN_F16` is CUDA's `__half`, and `WN_BF16` its `__nv_bfloat16`.
enum { WN_F32 = 1, WN_F64, WN_I32, WN_I64, WN_C64, WN_C128, WN_F16, WN_BF16 };
/// The most axes that a view may have.
enum { WN_MAX_RANK = 32 };

/// The address of element (0, 0, ...), with an extent and a stride, counted in elements, for each axis.
/// Where a view is optional, all zeros stands for none.
typedef struct wn_view {
  const void* data;
  int type;
  int rank;
  int64_t extents[WN_MAX_RANK];
  int64_t strides[WN_MAX_RANK];
  /// Whether a stride of 0 repeats an element along its axis. Without it such a stride was left out, and is refused.
  int broadcasts;
  int conjugated;  ///< Whether an input's elements are read as their complex conjugates.
} wn_view;

/// These make packed views, whose last or whose first axis is the fastest. A bad rank or extent is reported when they
/// are used. They have `broadcasts` set, so you may change a stride to 0.
wn_view wn_row_major(const void* data, int type, int rank, const int64_t* extents);
wn_view wn_column_major(const void* data, int type, int rank, const int64_t* extents);
/// The same view, read as its complex conjugate.
wn_view wn_conjugated(wn_view view);

// C sets a member that was left out to zero, and takes `.beta = 0` as the value of beta's first member. So that member
// is of a type that either refuses a 0, or stores it with other bits than all zeros, as a decimal floating-point type
// does.
#if defined(__cplusplus)
enum class wn_use_wn_real : uint64_t {};
#define WN_SCALAR_GUARD wn_use_wn_real guard
#elif defined(__DECIMAL_BID_FORMAT__) && !defined(__clang__) && !defined(__NVCOMPILER)
#define WN_SCALAR_GUARD __extension__ _Decimal64 guard
#define WN_BY_NAME __attribute__((designated_init))
#pragma GCC diagnostic error "-Wdesignated-init"
#else
#define WN_SCALAR_GUARD  \
  __extension__ struct { \
  } use_wn_real_for_it;  \
  uint64_t guard
#endif
#ifndef WN_BY_NAME
#define WN_BY_NAME
#endif

/// A factor such as alpha, which one of the functions below makes. One that is left out has the operation's default.
typedef struct WN_BY_NAME wn_scalar {
  WN_SCALAR_GUARD;
  uint64_t opaque[5];
} wn_scalar;

#undef WN_SCALAR_GUARD
#undef WN_BY_NAME

/// These are values on the host.
wn_scalar wn_real(double value);
wn_scalar wn_complex(double re, double im);
wn_scalar wn_integer(int64_t value);
/// These are in the context's memory, and are read when the work runs. They have the operands' type, or are floats if
/// that has 16 bits. In an axpby between two types, they follow the wider one.
wn_scalar wn_scalar_at(const void* pointer);
wn_scalar wn_ratio(const void* numerator, const void* denominator, double factor);

/// How a product of floats is computed: in FP32, from three TF32 products, or from one.
enum { WN_STRICT, WN_TF32X3, WN_TF32 };
/// The least accurate method that a convolution may use, from Winograd's F(4x4, 3x3) to the sum as it is written.
enum { WN_F4X4, WN_F2X2, WN_DIRECT };
/// The triangle of a symmetric matrix that is read.
enum { WN_LOWER, WN_UPPER };

/// All zeros, or NULL in place of it, gives the defaults. A member that is not for the operation must be zero.
typedef struct wn_options {
  int reserved;  ///< It takes the zero of `{0}`, which would otherwise be alpha's.

  /// `out = alpha * result + beta * out`, by default with 1 and 0, for gemm, contract, field sums and conv. axpby's
  /// beta is 1 by default.
  wn_scalar alpha;
  wn_scalar beta;
  void* stream;     ///< A `cudaStream_t`. This and the workspace are for a run, and not for making a plan.
  void* workspace;  ///< A plan's `wn_workspace_bytes` of the caller's memory. NULL borrows from the context.

  const char* pin;  ///< For making a plan: a candidate, such as "staged:tile_m=4".
  int no_vendor;    ///< Likewise: forbids cuBLAS.

  int precision;    ///< gemm: `WN_STRICT`, `WN_TF32X3` or `WN_TF32`.
  int by_pointers;  ///< gemm: each view's data is an array with a pointer for each matrix. Stride 0 then means nothing.

  int axis_mask;     ///< reduce: `1 << axis` for each axis to reduce. 0 reduces all.
  int reproducible;  ///< reduce
  wn_view segments;  ///< reduce: the offsets at which segments start, and then the end of the last.

  wn_view mass;           ///< laplacian: adds `mass_factor * mass * u`.
  wn_scalar mass_factor;  ///< laplacian: 1 by default.
  /// helmholtz and diagonal: those of `helmholtz_options` in spectral_terms.hpp. They take alpha, beta and mass too.
  wn_scalar h1;
  wn_scalar h2;
  wn_view h1_field;
  wn_view h2_field;
  wn_view elements;
  wn_view dot;
  wn_view scale;  ///< field sum: a factor for each source.

  int padding;             ///< conv: 0 or 1.
  int method;              ///< conv: `WN_F4X4`, `WN_F2X2` or `WN_DIRECT`.
  size_t workspace_limit;  ///< conv: 0 stands for 1 GiB.

  int periodic;  ///< solve_banded: whether entries beyond the ends of a line wrap round.
  int triangle;  ///< Small symmetric matrices: `WN_LOWER` or `WN_UPPER`.
  /// Small matrices and solve_banded: a `WN_I32` for each matrix, which gets LAPACK's `info`, or -1 if it is not
  /// finite.
  wn_view status;
} wn_options;

// Plans
//
// Each operation below has a call that enqueues it, planning at first use, and one that only makes a plan. That takes
// the same arguments, and uses the views' addresses for their alignment alone, so they may be NULL.

/// An operation planned once, to run many times.
typedef struct wn_plan wn_plan;

/// Enqueues a plan. `views` are its operation's, in their order. Segments, a mass or a scale come in `options`.
/// Its factors default to those it was made with. Options for planning must be zero, or as then.
wn_status wn_run(const wn_plan* plan, const wn_view* views, int count, const wn_options* options);
/// The text lives as long as the plan. These give "" and 0 for NULL.
const char* wn_explain(const wn_plan* plan);
size_t wn_workspace_bytes(const wn_plan* plan);
/// The names of the candidates, as `pin` takes them, the launch model's favourite first. Past the last it gives NULL.
wn_status wn_candidate(const wn_plan* plan, int number, const char** name);
/// Releases a plan. It takes NULL too.
void wn_destroy_plan(wn_plan* plan);

// Batched products and contractions

/// Each view is (batch, row, column), or (row, column) for one matrix.
// Fortran: inexact wn_gemm(a, b, out c; character trans_a, character trans_b, alpha, beta)
wn_status wn_gemm(const wn_context* context, wn_view a, wn_view b, wn_view c, const wn_options* options);
wn_status wn_plan_gemm(const wn_context* context, wn_view a, wn_view b, wn_view c, const wn_options* options,
                       wn_plan** made);
/// The arguments of cuBLAS's strided batched product, with the letters N, T and C, and alpha and beta on the host.
wn_status wn_gemm_strided_batched(const wn_context* context, int type, char trans_a, char trans_b, int64_t m, int64_t n,
                                  int64_t k, const void* alpha, const void* a, int64_t lda, int64_t stride_a,
                                  const void* b, int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                  int64_t stride_c, int64_t batch, void* stream);

/// The sizes and places of the matrices of a batch whose products differ in size.
typedef struct wn_unequal_batch wn_unequal_batch;

/// C (m x n) gains op(A) (m x k) times op(B) (k x n). The matrices are column-major, and offsets count from 0.
typedef struct wn_gemm_product {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t a_offset;
  int64_t lda;
  int64_t b_offset;
  int64_t ldb;
  int64_t c_offset;
  int64_t ldc;
} wn_gemm_product;

/// Copies a list in host memory. Products that name the same C are summed into it. The letters are N, T or C.
wn_status wn_create_unequal_batch(const wn_context* context, const wn_gemm_product* products, int64_t count,
                                  char trans_a, char trans_b, wn_unequal_batch** made);
/// Releases a batch. It takes NULL too.
void wn_destroy_unequal_batch(wn_unequal_batch* batch);

/// Each view is a packed array that holds the batch's matrices at their offsets.
// Fortran: inexact wn_gemm(wn_unequal_batch batch, a, b, out c; alpha, beta)
wn_status wn_gemm_unequal(const wn_context* context, const wn_unequal_batch* batch, wn_view a, wn_view b, wn_view c,
                          const wn_options* options);
wn_status wn_plan_gemm_unequal(const wn_context* context, const wn_unequal_batch* batch, wn_view a, wn_view b,
                               wn_view c, const wn_options* options, wn_plan** made);

/// `subscripts` are as NumPy's einsum has them, such as "eij,ej->ei".
wn_status wn_contract(const wn_context* context, const char* subscripts, const wn_view* inputs, int count, wn_view out,
                      const wn_options* options);
wn_status wn_plan_contract(const wn_context* context, const char* subscripts, const wn_view* inputs, int count,
                           wn_view out, const wn_options* options, wn_plan** made);

// Reductions and updates

/// A dot takes two inputs and a weighted dot three, and both conjugate the first. The last two give a `WN_I64`.
// Fortran reductions: sum(x) dot(x, y) weighted_dot(x, y, w) inexact magnitude norm2(x) ordered min(x) ordered max(x)
//   magnitude max_abs(x) ordered index argmin(x) ordered index argmax(x)
enum { WN_SUM, WN_DOT, WN_WEIGHTED_DOT, WN_NORM2, WN_MIN, WN_MAX, WN_MAX_ABS, WN_ARGMIN, WN_ARGMAX };

/// Reduces the axes or the segments that `options` names, into the context's memory.
wn_status wn_reduce(const wn_context* context, int op, const wn_view* inputs, int count, wn_view out,
                    const wn_options* options);
wn_status wn_plan_reduce(const wn_context* context, int op, const wn_view* inputs, int count, wn_view out,
                         const wn_options* options, wn_plan** made);
/// Reduces whole views, waits for the stream, and leaves one value in host memory. That is a float for 16-bit inputs,
/// and real for the norm or the largest absolute value of complex ones.
wn_status wn_reduce_and_wait(const wn_context* context, int op, const wn_view* inputs, int count, void* result,
                             const wn_options* options);

/// Sets every element of y. A plan's run may bring another value as its alpha.
wn_status wn_fill(const wn_context* context, wn_scalar value, wn_view y, const wn_options* options);
wn_status wn_plan_fill(const wn_context* context, wn_scalar value, wn_view y, const wn_options* options,
                       wn_plan** made);

/// `y = alpha * x + beta * y`. x and y may have different real types, or different complex ones.
// Fortran: inexact wn_axpby(x, out y; alpha, beta) sized(n): * n
wn_status wn_axpby(const wn_context* context, wn_view x, wn_view y, const wn_options* options);
wn_status wn_plan_axpby(const wn_context* context, wn_view x, wn_view y, const wn_options* options, wn_plan** made);

/// `y = alpha * factor * x + beta * y`, element by element. A factor, an alpha or a beta that is left out is 1.
typedef struct wn_update_step {
  wn_view x;
  wn_view y;
  wn_scalar alpha;
  wn_scalar beta;
  wn_view factor;
} wn_update_step;

/// `result`, of one element, gets the sum of `weight * partner * y` for the y of the last step. If they are left out,
/// the weight is 1 and the partner is that y.
typedef struct wn_update_dot {
  wn_view result;
  wn_view weight;
  wn_view partner;
} wn_update_dot;

/// Up to four steps and a dot, which may be NULL, in one pass. Each sees the results of the steps before it. A plan
/// keeps the scalars. Its runs take x, any factor and y of each step, and then any weight, partner and result.
wn_status wn_update(const wn_context* context, const wn_update_step* steps, int count, const wn_update_dot* dot,
                    const wn_options* options);
wn_status wn_plan_update(const wn_context* context, const wn_update_step* steps, int count, const wn_update_dot* dot,
                         const wn_options* options, wn_plan** made);

// Gather-scatter
//
// `combine` is `WN_SUM`, `WN_MIN` or `WN_MAX`. `u` has `count` fields of one layout, whose elements in row-major order
// are the local points. A message is (slot, field).

/// Says which local points are copies of each other.
typedef struct wn_global_numbering wn_global_numbering;

/// All zeros, or NULL in place of it, gives no mask and no other ranks. The lists are in host memory.
typedef struct wn_numbering_options {
  const int64_t* masked;  ///< Local points, counted from 0, that become 0. So do their other copies.
  int64_t masked_count;
  const int64_t* shared_numbers;  ///< For each slot of a message, its global number and the other rank that has it.
  const int64_t* shared_ranks;
  int64_t slots;
  int64_t rank;  ///< The caller's own.
} wn_numbering_options;

/// `numbers` is in host memory, and has gslib's global number for each local point. 0 takes no part.
wn_status wn_create_global_numbering(const wn_context* context, const int64_t* numbers, int64_t points,
                                     const wn_numbering_options* options, wn_global_numbering** made);
/// Releases a numbering. It takes NULL too.
void wn_destroy_global_numbering(wn_global_numbering* numbering);

/// Every local copy of a point gets the combination of all its local copies, in place.
// Fortran: real wn_gather_scatter(wn_global_numbering numbering, out [u]; integer combine)
// Fortran: real wn_gather_scatter(wn_global_numbering numbering, out [u v w]; integer combine)
wn_status wn_gather_scatter(const wn_context* context, const wn_global_numbering* numbering, int combine,
                            const wn_view* u, int count, const wn_options* options);
wn_status wn_plan_gather_scatter(const wn_context* context, const wn_global_numbering* numbering, int combine,
                                 const wn_view* u, int count, const wn_options* options, wn_plan** made);

/// Before `wn_gather_scatter`: writes the combination of each shared point's local copies to its slots.
// Fortran: real wn_pack_shared(wn_global_numbering numbering, [u], out message; integer combine)
// Fortran: real wn_pack_shared(wn_global_numbering numbering, [u v w], out message; integer combine)
wn_status wn_pack_shared(const wn_context* context, const wn_global_numbering* numbering, int combine, const wn_view* u,
                         int count, wn_view message, const wn_options* options);
wn_status wn_plan_pack_shared(const wn_context* context, const wn_global_numbering* numbering, int combine,
                              const wn_view* u, int count, wn_view message, const wn_options* options, wn_plan** made);

/// After `wn_gather_scatter`: combines what the other ranks packed with its result.
// Fortran: real wn_unpack_shared(wn_global_numbering numbering, message, out [u]; integer combine)
// Fortran: real wn_unpack_shared(wn_global_numbering numbering, message, out [u v w]; integer combine)
wn_status wn_unpack_shared(const wn_context* context, const wn_global_numbering* numbering, int combine,
                           wn_view message, const wn_view* u, int count, const wn_options* options);
wn_status wn_plan_unpack_shared(const wn_context* context, const wn_global_numbering* numbering, int combine,
                                wn_view message, const wn_view* u, int count, const wn_options* options,
                                wn_plan** made);

// Spectral elements
//
// A field is (element, k, j, i), and `d(i, l)` is the weight of point l in the derivative at point i.

/// The derivatives of u along i, of v along j and of w along k, added up.
// Fortran: real wn_spectral_sum(matrix d, u, v, w, out out) sized(n, elements): d n n, * n n n elements
wn_status wn_spectral_sum(const wn_context* context, wn_view d, wn_view u, wn_view v, wn_view w, wn_view out,
                          const wn_options* options);
wn_status wn_plan_spectral_sum(const wn_context* context, wn_view d, wn_view u, wn_view v, wn_view w, wn_view out,
                               const wn_options* options, wn_plan** made);

/// The derivatives of u along i, j and k.
// Fortran: real wn_spectral_gradient(matrix d, u, out ur, out us, out ut)
//   sized(n, elements): d n n, * n n n elements
wn_status wn_spectral_gradient(const wn_context* context, wn_view d, wn_view u, wn_view ur, wn_view us, wn_view ut,
                               const wn_options* options);
wn_status wn_plan_spectral_gradient(const wn_context* context, wn_view d, wn_view u, wn_view ur, wn_view us, wn_view ut,
                                    const wn_options* options, wn_plan** made);

/// `g` has six views: rr, rs, rt, ss, st and tt.
// Fortran: real wn_spectral_laplacian(matrix d, u, [grr grs grt gss gst gtt], out out; mass, mass_factor)
//   sized(n, elements): d n n, * n n n elements
wn_status wn_spectral_laplacian(const wn_context* context, wn_view d, wn_view u, const wn_view* g, wn_view out,
                                const wn_options* options);
wn_status wn_plan_spectral_laplacian(const wn_context* context, wn_view d, wn_view u, const wn_view* g, wn_view out,
                                     const wn_options* options, wn_plan** made);

/// Applies a q x n matrix along i, j and k.
// Fortran: real wn_spectral_interpolate(matrix matrix, u, out out)
//   sized(n, q, elements): matrix q n, u n n n elements, * q q q elements
wn_status wn_spectral_interpolate(const wn_context* context, wn_view matrix, wn_view u, wn_view out,
                                  const wn_options* options);
wn_status wn_plan_spectral_interpolate(const wn_context* context, wn_view matrix, wn_view u, wn_view out,
                                       const wn_options* options, wn_plan** made);

/// `alpha * (D' h1 G D u + h2 B u) + beta * out`. `u` and `out` have a view for each of the 1 to 3 `components`.
// Fortran: real wn_spectral_helmholtz(matrix d, [u], [grr grs grt gss gst gtt], out [out];
//   mass, h1, h2, h1_field, h2_field, ints elements, alpha, beta, out dot)
wn_status wn_spectral_helmholtz(const wn_context* context, wn_view d, const wn_view* u, const wn_view* g,
                                const wn_view* out, int components, const wn_options* options);
wn_status wn_plan_spectral_helmholtz(const wn_context* context, wn_view d, const wn_view* u, const wn_view* g,
                                     const wn_view* out, int components, const wn_options* options, wn_plan** made);

/// The same on trilinear elements. `corners` has three views of (element, 2, 2, 2): x, y and z.
// Fortran: real wn_spectral_helmholtz_trilinear(matrix d, [u], nodes, weights, [x y z], out [out];
//   h1, h2, h1_field, h2_field, ints elements, alpha, beta, out dot)
wn_status wn_spectral_helmholtz_trilinear(const wn_context* context, wn_view d, const wn_view* u, wn_view nodes,
                                          wn_view weights, const wn_view* corners, const wn_view* out, int components,
                                          const wn_options* options);
wn_status wn_plan_spectral_helmholtz_trilinear(const wn_context* context, wn_view d, const wn_view* u, wn_view nodes,
                                               wn_view weights, const wn_view* corners, const wn_view* out,
                                               int components, const wn_options* options, wn_plan** made);

/// The diagonal of each element's Helmholtz operator.
// Fortran: real wn_spectral_diagonal(matrix d, [grr grs grt gss gst gtt], out out;
//   mass, h1, h2, h1_field, h2_field, ints elements, alpha, beta)
wn_status wn_spectral_diagonal(const wn_context* context, wn_view d, const wn_view* g, wn_view out,
                               const wn_options* options);
wn_status wn_plan_spectral_diagonal(const wn_context* context, wn_view d, const wn_view* g, wn_view out,
                                    const wn_options* options, wn_plan** made);

/// The same on trilinear elements.
// Fortran: real wn_spectral_diagonal_trilinear(matrix d, nodes, weights, [x y z], out out;
//   h1, h2, h1_field, h2_field, ints elements, alpha, beta)
wn_status wn_spectral_diagonal_trilinear(const wn_context* context, wn_view d, wn_view nodes, wn_view weights,
                                         const wn_view* corners, wn_view out, const wn_options* options);
wn_status wn_plan_spectral_diagonal_trilinear(const wn_context* context, wn_view d, wn_view nodes, wn_view weights,
                                              const wn_view* corners, wn_view out, const wn_options* options,
                                              wn_plan** made);

/// From the three `coordinates` of every point, `out` gets seven fields: the six factors and the mass.
// Fortran: real wn_spectral_geometry(matrix d, [x y z], weights, out [grr grs grt gss gst gtt b])
wn_status wn_spectral_geometry(const wn_context* context, wn_view d, const wn_view* coordinates, wn_view weights,
                               const wn_view* out, const wn_options* options);
wn_status wn_plan_spectral_geometry(const wn_context* context, wn_view d, const wn_view* coordinates, wn_view weights,
                                    const wn_view* out, const wn_options* options, wn_plan** made);

/// Dealiased advection. `interpolation` is q x n, `d` is q x q, and `c` has three views with q points along each axis.
// Fortran: real wn_spectral_advect(matrix interpolation, matrix d, [u], [cr cs ct], out [out]; alpha, beta)
// Fortran: real wn_spectral_advect(matrix interpolation, matrix d, [u v w], [cr cs ct],
//   out [out_u out_v out_w]; alpha, beta)
wn_status wn_spectral_advect(const wn_context* context, wn_view interpolation, wn_view d, const wn_view* u,
                             const wn_view* c, const wn_view* out, int components, const wn_options* options);
wn_status wn_plan_spectral_advect(const wn_context* context, wn_view interpolation, wn_view d, const wn_view* u,
                                  const wn_view* c, const wn_view* out, int components, const wn_options* options,
                                  wn_plan** made);

/// `wn_spectral_sum` for 2D elements, whose fields are (element, j, i).
// Fortran: real wn_spectral_sum_2d(matrix d, u, v, out out)
wn_status wn_spectral_sum_2d(const wn_context* context, wn_view d, wn_view u, wn_view v, wn_view out,
                             const wn_options* options);
wn_status wn_plan_spectral_sum_2d(const wn_context* context, wn_view d, wn_view u, wn_view v, wn_view out,
                                  const wn_options* options, wn_plan** made);

/// `wn_spectral_gradient` for 2D elements.
// Fortran: real wn_spectral_gradient_2d(matrix d, u, out ur, out us)
wn_status wn_spectral_gradient_2d(const wn_context* context, wn_view d, wn_view u, wn_view ur, wn_view us,
                                  const wn_options* options);
wn_status wn_plan_spectral_gradient_2d(const wn_context* context, wn_view d, wn_view u, wn_view ur, wn_view us,
                                       const wn_options* options, wn_plan** made);

/// `wn_spectral_laplacian` for 2D elements. `g` has three views: rr, rs and ss.
// Fortran: real wn_spectral_laplacian_2d(matrix d, u, [grr grs gss], out out)
wn_status wn_spectral_laplacian_2d(const wn_context* context, wn_view d, wn_view u, const wn_view* g, wn_view out,
                                   const wn_options* options);
wn_status wn_plan_spectral_laplacian_2d(const wn_context* context, wn_view d, wn_view u, const wn_view* g, wn_view out,
                                        const wn_options* options, wn_plan** made);

/// `wn_spectral_interpolate` for 2D elements.
// Fortran: real wn_spectral_interpolate_2d(matrix matrix, u, out out)
wn_status wn_spectral_interpolate_2d(const wn_context* context, wn_view matrix, wn_view u, wn_view out,
                                     const wn_options* options);
wn_status wn_plan_spectral_interpolate_2d(const wn_context* context, wn_view matrix, wn_view u, wn_view out,
                                          const wn_options* options, wn_plan** made);

/// These write n Gauss-Lobatto-Legendre or Gauss-Legendre nodes and their weights, on the host.
wn_status wn_gll(int n, double* nodes, double* weights);
wn_status wn_gauss(int n, double* nodes, double* weights);
/// Writes the row-major n x n matrix that differentiates polynomials through these nodes, on the host.
wn_status wn_derivative_matrix(int n, const double* nodes, double* d);
/// Writes the row-major q x n matrix from a polynomial's values at `nodes` to those at `targets`, on the host.
wn_status wn_interpolation_matrix(int n, const double* nodes, int q, const double* targets, double* matrix);

// Line solves
//
// Like field tables and a filter, an operator is copied from host or device memory when it is made.

/// The factored systems of a grid's variables.
typedef struct wn_line_operator wn_line_operator;

/// The banded system that each line of one variable is solved with.
typedef struct wn_line_system {
  wn_view band;           ///< rank x band. Element (m, d) is the matrix's (m, m - d).
  wn_view gamma;          ///< rank x length. Optional.
  int positive_definite;  ///< Whether the band is of the matrix itself, and not of its Cholesky factor.
} wn_line_system;

/// An operator, and the axis that its lines lie along.
typedef struct wn_line_sweep {
  const wn_line_operator* with;
  int axis;
} wn_line_sweep;

/// For `variable_axis`, where no axis of the array runs over the variables.
enum { WN_NO_AXIS = -1 };

/// A system for each variable, or one for them all.
wn_status wn_create_line_operator(const wn_context* context, const wn_line_system* systems, int count,
                                  wn_line_operator** made);
/// Releases an operator. It takes NULL too.
void wn_destroy_line_operator(wn_line_operator* line_operator);

/// The first sweep goes from `in` to `out`, which may be the same view, and the others work in place on `out`.
/// `variable_axis` may be `WN_NO_AXIS` if every operator has one system.
// Fortran: real wn_solve_lines(wn_line_operator operators(:), integer dims(:), in, out out; integer variable_dim)
wn_status wn_solve_lines(const wn_context* context, const wn_line_sweep* sweeps, int count, int variable_axis,
                         wn_view in, wn_view out, const wn_options* options);
wn_status wn_plan_solve_lines(const wn_context* context, const wn_line_sweep* sweeps, int count, int variable_axis,
                              wn_view in, wn_view out, const wn_options* options, wn_plan** made);

/// Solves `sum over d of diagonals[d][i] * x[i + d - lower] = b[i]` on every line along `axis`, with a matrix for each.
/// `lower` of the `count` diagonals lie below the main one. `x` may be the same view as `b`.
// Fortran: inexact wn_solve_banded([dl d du], b, out x, integer dim; status)
// Fortran: inexact wn_solve_banded([dl2 dl d du du2], b, out x, integer dim; status)
wn_status wn_solve_banded(const wn_context* context, const wn_view* diagonals, int count, int lower, wn_view b,
                          wn_view x, int axis, const wn_options* options);
wn_status wn_plan_solve_banded(const wn_context* context, const wn_view* diagonals, int count, int lower, wn_view b,
                               wn_view x, int axis, const wn_options* options, wn_plan** made);

// Field sums

/// The weights between cells, by their offset.
typedef struct wn_field_tables wn_field_tables;

/// Nine tables, six or one. `odd` has three flags for each, and `periodic` three in all, for (layer, row, column).
/// Either may be NULL.
wn_status wn_create_field_tables(const wn_context* context, const wn_view* tables, int count, const int* odd,
                                 const int* periodic, wn_field_tables** made);
/// Newell's tensor, for three counts of `cells` and three sides of a `cell`, along x, y and z.
wn_status wn_create_demag_tables(const wn_context* context, int type, const int64_t* cells, const double* cell,
                                 wn_field_tables** made);
/// The same with periodic axes or unequal layers. Each of these may be NULL. `periodic` has a flag for x, y and z, and
/// `images` mumax3's count for each. `layers` has a bottom and then a thickness for each cell along z.
wn_status wn_create_demag_tables_with(const wn_context* context, int type, const int64_t* cells, const double* cell,
                                      const int* periodic, const int64_t* images, const double* layers,
                                      wn_field_tables** made);
/// Writes xx, xy, xz, yy, yz and zz of the tensor between two cells that are `offset` cells apart, on the host.
wn_status wn_newell_tensor(const int64_t* offset, const double* cell, double* tensor);
/// Releases the tables. It takes NULL too.
void wn_destroy_field_tables(wn_field_tables* tables);

/// `m` and `h` have a view for each of the `components`: (row, column), (layer, row, column), or for a batch of
/// samples (sample, layer, row, column).
// Fortran: real wn_field_sum(wn_field_tables tables, [m1 m2 m3], out [h1 h2 h3]; scale, alpha, beta)
// Fortran: real wn_field_sum(wn_field_tables tables, [m], out [h]; scale, alpha, beta)
wn_status wn_field_sum(const wn_context* context, const wn_field_tables* tables, const wn_view* m, const wn_view* h,
                       int components, const wn_options* options);
wn_status wn_plan_field_sum(const wn_context* context, const wn_field_tables* tables, const wn_view* m,
                            const wn_view* h, int components, const wn_options* options, wn_plan** made);

// Batches of small matrices
//
// A matrix is (row, column), after any axes of the batch. b has vectors if its rank is 1 or one less than the
// matrices'.

/// P A = L U, stored as by LAPACK's getrf. `pivots` is `WN_I32`, and counts from 1.
// Fortran: inexact wn_lu(batch a, out_batch factors, out_ints pivots; status)
wn_status wn_lu(const wn_context* context, wn_view a, wn_view factors, wn_view pivots, const wn_options* options);
wn_status wn_plan_lu(const wn_context* context, wn_view a, wn_view factors, wn_view pivots, const wn_options* options,
                     wn_plan** made);

/// The other triangle gets zeros, except in place, where it is untouched.
// Fortran: inexact wn_cholesky(batch a, out_batch factor; status)
wn_status wn_cholesky(const wn_context* context, wn_view a, wn_view factor, const wn_options* options);
wn_status wn_plan_cholesky(const wn_context* context, wn_view a, wn_view factor, const wn_options* options,
                           wn_plan** made);

/// By LU with row pivots.
// Fortran: inexact wn_solve(batch a, sides b, out_sides x; status)
wn_status wn_solve(const wn_context* context, wn_view a, wn_view b, wn_view x, const wn_options* options);
wn_status wn_plan_solve(const wn_context* context, wn_view a, wn_view b, wn_view x, const wn_options* options,
                        wn_plan** made);

/// For positive definite matrices.
// Fortran: inexact wn_solve_spd(batch a, sides b, out_sides x; status)
wn_status wn_solve_spd(const wn_context* context, wn_view a, wn_view b, wn_view x, const wn_options* options);
wn_status wn_plan_solve_spd(const wn_context* context, wn_view a, wn_view b, wn_view x, const wn_options* options,
                            wn_plan** made);

/// With the results of `wn_lu`.
// Fortran: inexact wn_lu_solve(batch factors, ints pivots, sides b, out_sides x; status)
wn_status wn_lu_solve(const wn_context* context, wn_view factors, wn_view pivots, wn_view b, wn_view x,
                      const wn_options* options);
wn_status wn_plan_lu_solve(const wn_context* context, wn_view factors, wn_view pivots, wn_view b, wn_view x,
                           const wn_options* options, wn_plan** made);

/// With the result of `wn_cholesky`.
// Fortran: inexact wn_cholesky_solve(batch factor, sides b, out_sides x; status)
wn_status wn_cholesky_solve(const wn_context* context, wn_view factor, wn_view b, wn_view x, const wn_options* options);
wn_status wn_plan_cholesky_solve(const wn_context* context, wn_view factor, wn_view b, wn_view x,
                                 const wn_options* options, wn_plan** made);

/// By LU with row pivots.
// Fortran: inexact wn_inverse(batch a, out_batch inverse; status)
wn_status wn_inverse(const wn_context* context, wn_view a, wn_view inverse, const wn_options* options);
wn_status wn_plan_inverse(const wn_context* context, wn_view a, wn_view inverse, const wn_options* options,
                          wn_plan** made);

/// The product of the pivots overflows or underflows only if the result does.
// Fortran: inexact wn_det(batch a, out det; status)
wn_status wn_det(const wn_context* context, wn_view a, wn_view det, const wn_options* options);
wn_status wn_plan_det(const wn_context* context, wn_view a, wn_view det, const wn_options* options, wn_plan** made);

/// The determinant is `sign * exp(logarithm)`, and the logarithm is real.
// Fortran: inexact wn_slogdet(batch a, out sign, out_reals logarithm; status)
wn_status wn_slogdet(const wn_context* context, wn_view a, wn_view sign, wn_view logarithm, const wn_options* options);
wn_status wn_plan_slogdet(const wn_context* context, wn_view a, wn_view sign, wn_view logarithm,
                          const wn_options* options, wn_plan** made);

/// Ascending eigenvalues of real symmetric matrices, and orthonormal eigenvectors as columns.
// Fortran: real wn_eigh(batch a, out values, out_batch vectors; status)
wn_status wn_eigh(const wn_context* context, wn_view a, wn_view values, wn_view vectors, const wn_options* options);
wn_status wn_plan_eigh(const wn_context* context, wn_view a, wn_view values, wn_view vectors, const wn_options* options,
                       wn_plan** made);

/// The eigenvalues alone.
// Fortran: real wn_eigvalsh(batch a, out values; status)
wn_status wn_eigvalsh(const wn_context* context, wn_view a, wn_view values, const wn_options* options);
wn_status wn_plan_eigvalsh(const wn_context* context, wn_view a, wn_view values, const wn_options* options,
                           wn_plan** made);

// Convolutions
//
// x is (n, c, height, width), w is (k, c, 3, 3) and y is (n, k, height, width).

/// A filter that keeps its transforms.
typedef struct wn_conv_filter wn_conv_filter;

/// A copy of w, which is transformed only once.
wn_status wn_create_conv_filter(const wn_context* context, wn_view w, wn_conv_filter** made);
/// Releases a filter. It takes NULL too.
void wn_destroy_conv_filter(wn_conv_filter* filter);

/// Transforms the filter in each call.
// Fortran: real wn_conv(x, w, out y; alpha, beta)
wn_status wn_conv(const wn_context* context, wn_view x, wn_view w, wn_view y, const wn_options* options);
wn_status wn_plan_conv(const wn_context* context, wn_view x, wn_view w, wn_view y, const wn_options* options,
                       wn_plan** made);

/// Uses the transform that the filter keeps.
// Fortran: real wn_conv(x, wn_conv_filter w, out y; alpha, beta)
wn_status wn_conv_with_filter(const wn_context* context, wn_view x, const wn_conv_filter* w, wn_view y,
                              const wn_options* options);
wn_status wn_plan_conv_with_filter(const wn_context* context, wn_view x, const wn_conv_filter* w, wn_view y,
                                   const wn_options* options, wn_plan** made);

#ifdef __cplusplus
}
#endif

#endif
