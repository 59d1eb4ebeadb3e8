#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "host/support/json.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::json;

const std::string tuned_line = "gemm type=f32 m=30 n=30 k=30 batch=100000 trans=nn";

json entry(const std::string& problem, const std::string& kernel, const json& parameters = json::object(),
           double time = 100) {
  return {{"problem", problem},       {"kernel", kernel},     {"revision", 1},
          {"parameters", parameters}, {"microseconds", time}, {"model_microseconds", 200}};
}

json tiled(const std::string& problem, int size) {
  return entry(problem, "tiled", {{"size", size}, {"blocks_per_sm", 0}});
}

std::string table_of(const json::array_t& entries, const std::string& gpu = "Tesla T4", int architecture = 75) {
  return json{{"format", 1},    {"gpu", gpu},        {"architecture", architecture},
              {"sm_count", 40}, {"toolkit", "13.0"}, {"entries", entries}}
      .dump();
}

wn::plan_report plan_with(const temporary_folder& folder, const std::string& problem,
                          const wn::plan_options& options = {}) {
  return wn::plan(described("t4", {.allow_jit = false, .config_dir = folder.path()}), problem, options).report();
}

TEST_CASE("a table's entry wins over the model, and a pin over the entry") {
  const temporary_folder folder;
  folder.write("t4.json", table_of({tiled("GEMM type=f32 k=30 n=30 m=30 batch=1e5", 8)}));
  CHECK(plan_with(folder, tuned_line).kernel.name == "tiled:size=8,blocks_per_sm=0");
  CHECK(plan_with(folder, tuned_line).chosen_by == wn::chooser::table);
  CHECK(plan_with(folder, tuned_line, {.pin = "plain"}).kernel.name == "plain");
  CHECK(wn::plan(described("t4", {.use_tables = false, .config_dir = folder.path()}), tuned_line).report().chosen_by ==
        wn::chooser::model);
}

TEST_CASE("an entry serves near problems and GPUs of its architecture, and no others") {
  const temporary_folder folder;
  const auto chosen_by = [&](const std::string& problem) {
    return to_string(plan_with(folder, problem, {.allow_vendor = false}).chosen_by);
  };
  using namespace std::string_literals;
  folder.write("t4.json", table_of({tiled(tuned_line, 32)}));
  CHECK(chosen_by("gemm type=f32 m=30 n=30 k=30 batch=170000") == "nearest"s);
  CHECK(chosen_by("gemm type=f32 m=31 n=30 k=30 batch=100000") == "nearest"s);
  CHECK(chosen_by("gemm type=f32 m=60 n=15 k=30 batch=100000") == "model"s);
  CHECK(chosen_by("gemm type=f32 m=30 n=30 k=30 batch=10") == "model"s);
  CHECK(chosen_by("gemm type=f64 m=30 n=30 k=30 batch=100000") == "model"s);

  folder.write("t4.json", table_of({tiled(tuned_line, 32)}, "Another Turing"));
  CHECK(chosen_by(tuned_line) == "nearest"s);
  folder.write("t4.json", table_of({tiled(tuned_line, 32)}, "An Ampere", 86));
  CHECK(chosen_by(tuned_line) == "model"s);
  folder.write("t4.json", table_of({entry(tuned_line, "plain")}));
  CHECK(chosen_by("gemm type=f32 m=30 n=30 k=30 batch=170000") == "model"s);
}

TEST_CASE("an entry that beat the model's choice serves near problems, though the model ranks it lower") {
  const temporary_folder folder;
  const auto chosen_with = [&](double microseconds) {
    json measured = tiled(tuned_line, 16);
    measured["microseconds"] = microseconds;
    folder.write("t4.json", table_of({measured}));
    return plan_with(folder, "gemm type=f32 m=30 n=30 k=30 batch=170000", {.allow_vendor = false}).kernel.name;
  };
  CHECK(chosen_with(150) == "tiled:size=16,blocks_per_sm=0");
  CHECK(chosen_with(199) == "tiled:size=32,blocks_per_sm=0");
}

TEST_CASE("a table gives our own best kernel to a caller who forbids the vendor's") {
  const temporary_folder folder;
  folder.write("t4.json", table_of({tiled(tuned_line, 8), entry(tuned_line, "cublas", json::object(), 50)}));
  CHECK(plan_with(folder, tuned_line).kernel.name == "cublas");
  CHECK(plan_with(folder, tuned_line, {.allow_vendor = false}).kernel.name == "tiled:size=8,blocks_per_sm=0");
}

TEST_CASE("a bad entry is skipped with one warning that names it, and the others are used") {
  json stale = tiled(tuned_line, 8), mistyped = tiled(tuned_line, 8);
  stale["revision"] = 0;
  mistyped["parameters"]["size"] = "8";
  const json too_large{{"group", 64},  {"tile_m", 1},  {"tile_n", 1}, {"slices", 1}, {"pad", 0},
                       {"block_m", 0}, {"block_n", 0}, {"chunk", 0},  {"stages", 1}, {"blocks_per_sm", 0}};
  const auto [bad, cause] = GENERATE_COPY(table<std::string, std::string>({
      {entry(tuned_line, "gone").dump(), "there is no kernel \"gone\""},
      {entry(tuned_line, "staged", too_large).dump(), "not legal on Tesla T4"},
      {entry(tuned_line, "tiled", {{"size", 8}}).dump(), "blocks_per_sm is missing"},
      {entry("gemm type=f32 m=x", "plain").dump(), "m is \"x\""},
      {stale.dump(), "revision 0 of tiled"},
      {mistyped.dump(), ":1: skipping an entry: \"size\" is of type string"},
      {"7", ":1: skipping an entry: \"problem\" is missing"},
  }));
  const temporary_folder folder;
  const std::string path =
      folder.write("t4.json", table_of({json::parse(bad), entry(tuned_line, "plain", json::object(), 900)}));
  const captured_warnings warnings;
  for (int i = 0; i < 2; ++i)
    CHECK(wn::plan(described("t4", {.config_dir = folder.path()}), tuned_line).report().kernel.name == "plain");
  CHECK_THAT(warnings.text(), ContainsSubstring(path) && ContainsSubstring(cause));
  CHECK(count_of(warnings.text(), "warning") == 1);
}

TEST_CASE("a file that is no table is named, left alone, and never merged into") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"kernel = staged", "is not JSON"}, {"[]", "\"format\" is missing"}, {R"({"format": 2})", "\"format\" is 2"}}));
  const temporary_folder folder;
  const std::string path = folder.write("t4.json", text);
  const captured_warnings warnings;
  CHECK(plan_with(folder, tuned_line).chosen_by == wn::chooser::model);
  CHECK_THAT(warnings.text(), ContainsSubstring(path) && ContainsSubstring(cause));
  const auto merging = [&] {
    core::merge_into_table(path, core::read_device_file(device_file("t4")), *wn::ops::parse_problem(tuned_line), {});
  };
  CHECK_THAT(message_of(merging, wn::errc::bad_file), ContainsSubstring(cause));
  CHECK(core::read_file(path) == text);
}

TEST_CASE("merging replaces a problem's entry and keeps everything else") {
  const temporary_folder folder;
  const core::device_info t4 = core::read_device_file(device_file("t4"));
  const auto path = core::table_path(folder.path(), t4);
  CHECK(path.filename() == "tesla-t4-40sm.json");
  const json::array_t kept{tiled("gemm type=f32 m=2 n=2 k=2", 8), entry(tuned_line, "gone"), entry("later n=1", "x"),
                           "junk"};
  json before = json::parse(table_of(kept));
  before["entries"].push_back(tiled(tuned_line, 8));
  before["note"] = "mine";
  core::replace_file(path, before.dump());

  core::merge_into_table(path, t4, *wn::ops::parse_problem(tuned_line), {{tuned_line, "plain", 1, {}, 100, 200}});

  json::array_t expected = kept;
  expected.push_back(entry(tuned_line, "plain"));
  const json after = json::parse(core::read_file(path));
  CHECK(after["entries"] == json(expected));
  CHECK(after["note"] == "mine");
  const captured_warnings of_the_junk;
  CHECK(plan_with(folder, tuned_line).kernel.name == "plain");
}

TEST_CASE("merging keeps the entry of a kernel that was not tried") {
  const temporary_folder folder;
  const auto path = folder.write("t4.json", table_of({tiled(tuned_line, 8)}));
  core::merge_into_table(path, core::read_device_file(device_file("t4")), *wn::ops::parse_problem(tuned_line),
                         {{tuned_line, "plain", 1, {}, 900, 900}},
                         [](const core::solver& method) { return method.name == "plain"; });
  CHECK(plan_with(folder, tuned_line).kernel.name == "tiled:size=8,blocks_per_sm=0");
}

TEST_CASE("the built-in table covers the H100's benchmarks, and the user's own wins over it") {
  const std::string tuned = "gemm type=f32 m=8 n=8 k=8 batch=699050 trans=tn";
  const captured_warnings warnings;
  const wn::context h100 = described("h100");
  const core::runtime& rt = *h100.state().runtime;
  REQUIRE(!core::embedded_tables().empty());
  for (const core::embedded_file& file : core::embedded_tables()) {
    const core::table built_in = core::parse_table(file.text, file.name);
    if (!built_in.is_for(rt.device)) continue;
    for (const core::table_entry& each : built_in.entries) {
      const auto task = wn::ops::parse_problem(each.problem);
      CHECK(core::choose(*task, rt.device, *rt.tables(), core::allowed_by(rt.options)).by == wn::chooser::table);
    }
  }
  CHECK(warnings.text().empty());
  CHECK_THAT(wn::plan(h100, tuned).report().reason, ContainsSubstring("built-in"));

  const temporary_folder folder;
  core::merge_into_table(core::table_path(folder.path(), rt.device), rt.device, *wn::ops::parse_problem(tuned),
                         {{tuned, "plain", 1, {}, 9000, 9000}});
  const scoped_variable config("WARPNEST_CONFIG_DIR", folder.path().string());
  CHECK(wn::plan(described("h100"), tuned).report().kernel.name == "plain");
}

}  // namespace
}  // namespace test
