/// One line of progress on standard error, when that is a terminal.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <iostream>
#include <string_view>

#include "host/support/text.hpp"

namespace warpnest::tuning {

inline void clear_progress() {
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\x1b[K";
}

inline void show_progress(std::size_t done, std::size_t total, std::string_view what) {
  if (isatty(STDERR_FILENO) != 0)
    std::cerr << core::formatted("\r\x1b[K[{}/{}] {}", done + 1, total, what.substr(0, 64));
}

}  // namespace warpnest::tuning
