#include "host/core/compiler.hpp"

#include <nvrtc.h>

#include <memory>
#include <vector>

#include "host/core/dtype.hpp"
#include "host/core/files.hpp"
#include "host/core/problem_line.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) throw error(errc::compile_failed, cat("NVRTC failed: ", nvrtcGetErrorString(status)));
}

std::string instantiation(const specialisation& source) {
  constexpr std::string_view in = "warpnest::kernels::";
  std::vector<int> constants = source.constants;
  while (constants.size() > 1 && constants.back() == 0) constants.pop_back();  // Members that are left out are 0.
  return cat(in, source.kernel, '<', cpp_name_of(source.type), ", ", in, "constant<", in, source.shape, ',',
             join(constants, ","), ">>");
}

int nvrtc_version() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor));
  return 100 * major + minor;
}

std::vector<std::string> options_for(int architecture) {
  std::vector<std::string> options{cat("--gpu-architecture=sm_", architecture), "--std=c++20", "--minimal",
                                   "--device-as-default-execution-space", "--ptxas-options=-v"};
  if (nvrtc_version() >= 1209) options.emplace_back("--no-cache");  // A hit in its own cache has no resource report.
  return options;
}

std::size_t headers_digest() {
  static const std::size_t digest = [] {
    std::string all;
    for (const embedded_file& header : embedded_kernel_headers()) all += cat(header.name, header.text);
    return std::hash<std::string>{}(all);
  }();
  return digest;
}

/// The number before `unit` in the assembler's report, or 0.
int reported(std::string_view log, std::string_view unit) {
  const std::size_t end = log.rfind(unit);
  if (end == std::string_view::npos) return 0;
  const std::size_t begin = log.rfind(' ', end - 1) + 1;
  return static_cast<int>(parse_integer(log.substr(begin, end - begin)).value_or(0));
}

}  // namespace

std::string binary_key(const specialisation& source, int architecture) {
  return cat(instantiation(source), ' ', source.header, " headers=", headers_digest(), " nvrtc=", nvrtc_version(), ' ',
             join(options_for(architecture), " "));
}

kernel_binary compile(const specialisation& source, int architecture) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const embedded_file& header : embedded_kernel_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, cat("#include \"", source.header, "\"\n").c_str(), "warpnest.cu",
                                 static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, nvrtcDestroyProgram);
  const std::string expression = instantiation(source);
  check_nvrtc(nvrtcAddNameExpression(program, expression.c_str()));

  const std::vector<std::string> options = options_for(architecture);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const nvrtcResult status = nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());

  std::size_t size = 0;
  check_nvrtc(nvrtcGetProgramLogSize(program, &size));
  std::string log(size, '\0');
  check_nvrtc(nvrtcGetProgramLog(program, log.data()));
  if (status != NVRTC_SUCCESS) {
    throw error(errc::compile_failed, cat("NVRTC could not compile ", source.kernel, " for sm_", architecture, ": ",
                                          trimmed(log.substr(0, std::min<std::size_t>(log.find('\0'), 2000)))));
  }

  kernel_binary binary;
  check_nvrtc(nvrtcGetCUBINSize(program, &size));
  binary.cubin.resize(size);
  check_nvrtc(nvrtcGetCUBIN(program, binary.cubin.data()));
  const char* symbol = nullptr;
  check_nvrtc(nvrtcGetLoweredName(program, expression.c_str(), &symbol));
  binary.symbol = symbol;
  binary.registers = reported(log, " registers");
  binary.static_shared_bytes = reported(log, " bytes smem");
  binary.spilled_bytes = reported(log, " bytes spill stores");
  return binary;
}

}  // namespace warpnest::core
