#include "host/jit/loaded_kernels.hpp"

#include <atomic>

#include "host/jit/kernel_cache.hpp"
#include "host/support/lru_cache.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

std::atomic<std::size_t> libraries = 0;

loaded_kernel load(const cuda_context& gpu, const kernel_binary& binary) try {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, binary.code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading a kernel");
  ++libraries;
  const std::shared_ptr<std::remove_pointer_t<cudaLibrary_t>> owner(library, [gpu](cudaLibrary_t loaded) {
    gpu.release([loaded] { cudaLibraryUnload(loaded); });
    --libraries;
  });
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library, binary.symbol.c_str()), "loading a kernel");
  return {owner, kernel};
} catch (const error& cause) {
  throw error(cause.code() == errc::out_of_memory ? errc::out_of_memory : errc::compile_failed, cause.what());
}

}  // namespace

loaded_kernel load_kernel(const cuda_context& gpu, code_target target, const std::filesystem::path& cache_dir,
                          const specialisation& source) {
  static auto& kept =
      *new lru_cache<const void>(most_kept_kernels);  // Never destroyed, since CUDA may shut down first.
  const std::string key = formatted("{} {}", gpu.id(), binary_key(source, target));
  if (loaded_kernel found = kept.find(key)) return found;
  return kept.add(key, load(gpu, cached_binary(cache_dir, source, target)));
}

std::size_t loaded_kernel_count() { return libraries; }

}  // namespace warpnest::core
