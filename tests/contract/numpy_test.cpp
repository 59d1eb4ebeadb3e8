#include <nlohmann/json.hpp>

#include "host/ops/contract/problem.hpp"
#include "host/ops/contract/subscripts.hpp"
#include "host/ops/operations.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using nlohmann::json;

wn::layout layout_of(const json& array) {
  return {array["shape"].get<std::vector<index_t>>(), array["strides"].get<std::vector<index_t>>()};
}

/// Whether some output would make the subscripts and inputs valid, judging by the complaint about one of rank 0.
bool only_output_is_wrong(const wn::contract_problem& given) {
  const std::string message = message_of([&] { wn::ops::contract::problem(wn::dtype::f64, given); });
  if (message.ends_with("all of those axes"))
    return wn::ops::contract::parse_subscripts(given.subscripts)[0].find('.') != std::string::npos;
  return message == "no error" || message.starts_with("contract: out has the subscripts");
}

TEST_CASE("the reference agrees with numpy.einsum on random subscripts, shapes and strides") {
  const program_result made = run_program("/usr/bin/env", {"python3", source_path("tests/contract/einsum_cases.py")});
  if (made.status == 77 || made.status == 127) SKIP("this needs python3 with NumPy");
  REQUIRE(made.status == 0);
  const wn::context host = wn::context::reference();
  int computed = 0, refused = 0;
  for (const json& each : json::parse(made.output)) {
    wn::contract_problem given{each["subscripts"]};
    INFO(each);
    std::vector<std::vector<double>> memory;
    std::vector<wn::view<const double>> inputs;
    for (const json& input : each["inputs"]) {
      given.inputs.push_back(layout_of(input));
      inputs.emplace_back(memory.emplace_back(input["memory"]).data() + input["origin"].get<int>(), layout_of(input));
    }
    if (!each.contains("expected")) {
      REQUIRE_FALSE(only_output_is_wrong(given));
      ++refused;
      continue;
    }
    given.out = layout_of(each["out"]);
    std::vector<double> out = each["out"]["memory"];
    wn::contract(host, given.subscripts, inputs, {out.data() + each["out"]["origin"].get<int>(), given.out},
                 {.alpha = 2, .beta = -3});
    REQUIRE(out == each["expected"].get<std::vector<double>>());

    const std::string line = wn::ops::contract::problem(wn::dtype::f64, given).key().line;
    REQUIRE(wn::ops::parse_problem(line)->key().line == line);
    ++computed;
  }
  CHECK(computed > 2000);
  CHECK(refused > 200);
}

}  // namespace
}  // namespace test
