#include "host/jit/compiler.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <vector>

#include "host/arrays/element_types.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) throw_error(errc::compile_failed, "NVRTC failed: {}", nvrtcGetErrorString(status));
}

std::string instantiation(const specialisation& source) {
  constexpr std::string_view in = "warpnest::kernels::";
  std::vector<int> constants = source.constants;
  while (constants.size() > 1 && constants.back() == 0) constants.pop_back();  // Omitted members default to 0.
  const std::string_view type = traits_of(source.type).cpp_name;
  const std::string load =
      source.conjugated != 0 ? formatted(", {}plain_load<{}, {}>", in, type, source.conjugated) : "";
  return formatted("{}{}<{}, {}constant<{}{},{}>{}>", in, source.kernel, type, in, in, source.shape,
                   join(constants, ","), load);
}

int nvrtc_version() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor));
  return 100 * major + minor;
}

/// NVRTC reports no patch level, so its library's file name and size stand in for that.
const std::string& nvrtc_identity() {
  static const std::string identity = [] {
    Dl_info found{.dli_fname = ""};
    dladdr(reinterpret_cast<void*>(&nvrtcVersion), &found);
    std::error_code unknown;
    const std::filesystem::path library = std::filesystem::canonical(found.dli_fname, unknown);
    return formatted("{},{},{}", nvrtc_version(), library.filename().string(),
                     std::filesystem::file_size(library, unknown));
  }();
  return identity;
}

code_target compilable(code_target wanted) {
  static const std::vector<int> known = [] {
    int count = 0;
    check_nvrtc(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> all(count);
    check_nvrtc(nvrtcGetSupportedArchs(all.data()));
    return all;
  }();
  return nearest_target(wanted, known);
}

std::vector<std::string> options_for(const specialisation& source, code_target target) {
  std::vector<std::string> options{formatted("--gpu-architecture={}_{}{}", target.is_ptx ? "compute" : "sm",
                                             target.architecture, source.uses_wgmma ? "a" : ""),
                                   "--std=c++20", "--minimal", "--device-as-default-execution-space"};
  if (!target.is_ptx) options.emplace_back("--ptxas-options=-v");
  if (nvrtc_version() >= 1209) options.emplace_back("--no-cache");  // A hit in NVRTC's cache has no ptxas report.
  return options;
}

/// A digest of a header and of all that it includes, so that a change to one kernel leaves the others' entries valid.
const std::string& headers_digest(std::string_view header) {
  static const auto digests = [] {
    constexpr std::string_view include = "#include \"";
    std::map<std::string_view, std::string_view> texts;
    for (const embedded_file& file : embedded_kernel_headers()) texts[file.name] = file.text;
    std::map<std::string_view, std::string> all;
    const auto digest_of = [&](const auto& self, std::string_view name) -> const std::string& {
      if (const auto [known, is_new] = all.try_emplace(name); !is_new) return known->second;
      const std::string_view text = texts.contains(name) ? texts[name] : "";
      std::string parts = digest(text);
      for (std::size_t at = text.find(include); at != std::string_view::npos; at = text.find(include, at)) {
        at += include.size();
        parts += self(self, text.substr(at, text.find('"', at) - at));
      }
      return all[name] = digest(parts);
    };
    for (const auto& [name, text] : texts) digest_of(digest_of, name);
    return all;
  }();
  return digests.at(header);
}

/// The number before `unit` in the output of `ptxas -v`, or 0.
int reported(std::string_view log, std::string_view unit) {
  const std::size_t end = log.rfind(unit);
  if (end == std::string_view::npos) return 0;
  const std::size_t begin = log.rfind(' ', end - 1) + 1;
  int number = 0;
  std::from_chars(log.data() + begin, log.data() + end, number);
  return number;
}

}  // namespace

std::string digest(std::string_view bytes) { return formatted("{:016x}", XXH3_64bits(bytes.data(), bytes.size())); }

code_target nearest_target(code_target wanted, std::span<const int> known) {
  constexpr std::array tegra{72, 87, 101, 110};  // Their machine code runs on no other GPU.
  int nearest = 0;
  for (const int each : known) {
    if (each == wanted.architecture || (each < wanted.architecture && std::ranges::count(tegra, each) == 0))
      nearest = std::max(nearest, each);
  }
  if (nearest == 0) return wanted;  // NVRTC's own error then names the GPU that is too old.
  return {nearest, wanted.is_ptx || nearest / 10 != wanted.architecture / 10};
}

std::string binary_key(const specialisation& source, code_target target) {
  return formatted("{} {} headers={} nvrtc={} {}", instantiation(source), source.header, headers_digest(source.header),
                   nvrtc_identity(), join(options_for(source, compilable(target)), " "));
}

kernel_binary compile(const specialisation& source, code_target target) {
  target = compilable(target);
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const embedded_file& header : embedded_kernel_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, formatted("#include \"{}\"\n", source.header).c_str(), "warpnest.cu",
                                 static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, nvrtcDestroyProgram);
  const std::string expression = instantiation(source);
  check_nvrtc(nvrtcAddNameExpression(program, expression.c_str()));

  const std::vector<std::string> options = options_for(source, target);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const nvrtcResult status = nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());

  std::size_t size = 0;
  check_nvrtc(nvrtcGetProgramLogSize(program, &size));
  std::string log(size, '\0');
  check_nvrtc(nvrtcGetProgramLog(program, log.data()));
  if (status != NVRTC_SUCCESS) {
    throw_error(errc::compile_failed, "NVRTC could not compile {} for sm_{}: {}", source.kernel, target.architecture,
                trimmed(log.substr(0, std::min<std::size_t>(log.find('\0'), 2000))));
  }

  kernel_binary binary;
  check_nvrtc((target.is_ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &size));
  binary.code.resize(size);
  check_nvrtc((target.is_ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, binary.code.data()));
  const char* symbol = nullptr;
  check_nvrtc(nvrtcGetLoweredName(program, expression.c_str(), &symbol));
  binary.symbol = symbol;
  binary.registers = reported(log, " registers");
  binary.static_shared_bytes = reported(log, " bytes smem");
  binary.spilled_bytes = reported(log, " bytes spill stores");
  return binary;
}

}  // namespace warpnest::core
