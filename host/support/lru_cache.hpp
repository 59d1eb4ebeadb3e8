#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <unordered_map>

namespace warpnest::core {

/// A thread-safe cache of bounded size, which evicts the least recently used value.
/// An evicted value lives on while anyone holds it, and is never destroyed under the lock.
template <class Value>
class lru_cache {
 public:
  using pointer = std::shared_ptr<Value>;

  explicit lru_cache(std::size_t bound) : bound_(bound) {}

  /// Null if there is none.
  pointer find(const std::string& key) {
    const std::shared_lock lock(mutex_);
    const auto found = slots_.find(key);
    if (found == slots_.end()) return nullptr;
    found->second.last_use.store(clock_, std::memory_order_relaxed);
    return found->second.value;
  }

  /// Returns the key's value, which is another thread's if that one came first.
  pointer add(const std::string& key, const pointer& value) {
    pointer dropped;
    const std::scoped_lock lock(mutex_);
    if (slots_.size() == bound_ && !slots_.contains(key)) {
      const auto oldest = std::ranges::min_element(slots_, {}, [](auto& each) { return each.second.last_use.load(); });
      dropped = std::move(oldest->second.value);
      slots_.erase(oldest);
    }
    slot& kept = slots_[key];
    if (!kept.value) kept.value = value;
    kept.last_use = clock_++;
    return kept.value;
  }

  template <class Predicate>
  void drop_if(const Predicate& is_unwanted) {
    decltype(slots_) dropped;
    const std::scoped_lock lock(mutex_);
    for (auto each = slots_.begin(); each != slots_.end();) {
      const auto here = each++;
      if (is_unwanted(*here->second.value)) dropped.insert(slots_.extract(here));
    }
  }

  [[nodiscard]] std::size_t size() const {
    const std::shared_lock lock(mutex_);
    return slots_.size();
  }

 private:
  struct slot {
    pointer value;
    std::atomic<std::uint64_t> last_use;
  };

  const std::size_t bound_;
  mutable std::shared_mutex mutex_;
  std::unordered_map<std::string, slot> slots_;
  std::uint64_t clock_ = 0;  ///< Only `add` advances it, so that lookups do not contend for a counter.
};

}  // namespace warpnest::core
