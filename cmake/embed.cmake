# Writes `output`, a C++ file whose `function` returns the names and texts of `files`.
set(items "")
foreach(file IN LISTS files)
  file(RELATIVE_PATH name ${root} ${file})
  string(REGEX REPLACE "^include/" "" name ${name})
  file(READ ${file} text)
  string(APPEND items "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${output} "#include <vector>

#include \"host/support/files.hpp\"

namespace warpnest::core {
std::span<const embedded_file> ${function}() {
  static const std::vector<embedded_file> files{
${items}  };
  return files;
}
}
")
