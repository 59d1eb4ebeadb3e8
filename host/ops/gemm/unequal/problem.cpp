/// The descriptor of gemm on a batch of unequal sizes, its problem line, and its reference results.
#include "host/ops/gemm/unequal/problem.hpp"

#include "host/arrays/geometry.hpp"
#include "host/arrays/host_numbers.hpp"
#include "host/ops/gemm/problem.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::gemm {
namespace {

std::shared_ptr<const core::problem> unequal_from_call(core::specification given, const detail::request& call) {
  const auto& batch = static_cast<const batch_data&>(*call.constants.front().data);
  for (std::size_t i = 0; i < given.operands.size(); ++i) {
    const core::operand& array = given.operands[i];
    if (array.shape.size() > 0 && (!core::is_gapless(array.shape) || core::range_of(array.shape).begin != 0))
      refuse("gemm: {} is {}, but a batch of unequal sizes needs packed arrays", array.name, to_string(array.shape));
    if (const auto [end, product] = batch.reaches[i]; end > array.shape.size()) {
      refuse("gemm: product {} reaches element {} of {}, which has {}", product, end - 1, array.name,
             array.shape.size());
    }
  }
  unequal_form f{given.type, batch.inputs, batch.summary, size_mix(batch.summary)};
  for (std::size_t i = 0; i < f.inputs.size(); ++i)
    f.inputs[i].conjugated = core::is_complex(f.type) && f.inputs[i].conjugated != given.operands[i].conjugated;
  return std::make_shared<const unequal_problem>(std::move(given), f);
}

std::shared_ptr<const core::problem> unequal_from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line, {"sizes", "batch", "terms", "trans"});
  for (const std::string_view key : {"a_strides", "b_strides", "c_strides"}) {
    if (line.has(key)) refuse("gemm: the key {} does not go with sizes", key);
  }
  const size_mix mix(line);
  const batch_summary summary = mix.summary();
  std::array<reading, 2> inputs = read_trans(line);
  for (std::size_t i = 0; i < summary.elements.size(); ++i) {
    if (summary.elements[i] >= 0x1p53)
      core::throw_error(errc::limit_exceeded, "gemm: the batch has over 2^53 elements");
    reader.add({row_major(static_cast<index_t>(summary.elements[i]))});
    if (i < inputs.size() && inputs[i].conjugated) reader.conjugate();
  }
  const core::specification given = reader.specify();
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].conjugated = given.operands[i].conjugated;
  return std::make_shared<const unequal_problem>(given, unequal_form{given.type, inputs, summary, mix});
}

template <class T>
void multiply_unequal(const kernels::unequal_args<T>& g) {
  for (index_t piece = 0; piece < g.lists.piece_count; ++piece) {
    const auto [output, row, column, rows, columns] = g.region_of(piece);
    const core::host_epilogue epilogue(g.alpha, g.beta, output.terms > 0);
    for (index_t j = column; j < column + columns; ++j) {
      for (index_t i = row; i < row + rows; ++i) {
        core::precise<T> sum{};
        const auto add = [&](const T* a, const T* b) {
          sum += core::read_precisely(a, g.conjugate_a) * core::read_precisely(b, g.conjugate_b);
        };
        if (epilogue.reads_inputs()) g.for_each_term(output, i, j, add);
        epilogue.store(g.c + output.c + i + j * output.ldc, sum);
      }
    }
  }
}

}  // namespace

core::problem_key unequal_problem::key() const {
  const size_mix& mix = form_.mix;
  const std::string trans = formatted(" trans={}{}", form_.inputs[0].letter(), form_.inputs[1].letter());
  const std::string terms = mix.terms() > 1 ? formatted(" terms={}", mix.terms()) : "";
  // The tile follows the largest size closely. The rest of a tuned choice carries over to any similar mix.
  using core::octaves;
  return {formatted("{} sizes={} batch={}{}{}", head(), mix.sizes_text(), mix.batch(), terms, trans),
          formatted("{} sizes{}", head(), trans),
          {4 * octaves(round_up<index_t>(mix.largest(), kernels::unequal_shape::granule)), std::log2(1 + mix.mean()),
           octaves(mix.terms()) / 2, octaves(mix.batch()) / 3}};
}

core::least_work unequal_problem::work() const {
  return {form_.bytes(), 2 * form_.summary.multiply_adds * core::products_in(form_.type), form_.type};
}

bool unequal_problem::reads_inputs(const core::call& args) const { return !core::is_host_zero(form_.type, args.alpha); }

std::vector<core::constant_use> unequal_problem::sample_constants(const context& ctx) const {
  return core::within_host_memory("gemm: the batch", [&] {
    const auto data = std::make_shared<const batch_data>(ctx, form_.mix.sample(form_.inputs), form_.inputs);
    return std::vector<core::constant_use>{{data}};
  });
}

double unequal_problem::error_factor() const {
  return gemm::error_factor(core::accumulator_of(form_.type),
                            static_cast<double>(form_.summary.largest[2] * form_.mix.terms()));
}

void unequal_problem::run_reference(const core::call& args) const {
  core::inexact_types::dispatch(form_.type, [&]<class T>(T) { multiply_unequal(form_.bind<T>(args)); });
}

void unequal_problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::inexact_types::dispatch(form_.type, [&]<class T>(T) {
    const kernels::unequal_args<T> g = form_.bind<T>(args);
    const kernels::unequal_expectation to{outputs[0].value, outputs[0].tolerance,
                                          error_factor() * core::sum_epsilon(form_.type)};
    core::launch_over(kernels::unequal_instances<T>::expected(), g.lists.piece_count * g.lanes,
                      kernels::unequal_plain_threads)
        .with_addresses({&g, &to}, args.stream);
  });
}

}  // namespace warpnest::ops::gemm

const warpnest::core::operation& warpnest::detail::unequal_gemm_operation() {
  using namespace ops::gemm;
  const auto array = [](std::string_view name, core::role access) {
    return core::operand_spec{.name = name, .access = access, .alignment = core::alignment_rule::ignored};
  };
  static const core::operation op{
      .name = "gemm",
      .types = core::inexact_types::all(),
      .operands = {array("a", core::role::in), array("b", core::role::in), array("c", core::role::out)},
      .factors = core::alpha_and_beta(),
      .constants = "the batch",
      .from_call = unequal_from_call,
      .from_line = unequal_from_line,
      .solvers = unequal_solvers(),
      .distinctive_key = "sizes"};
  return op;
}
