/// Folders, variables, standard error and other programs, for tests.
#pragma once

#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace test {

class temporary_folder {
 public:
  temporary_folder();
  ~temporary_folder();
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& contents) const;
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

 private:
  std::filesystem::path path_;
};

/// Sets, or unsets, an environment variable for a scope.
class scoped_variable {
 public:
  scoped_variable(const char* name, const std::optional<std::string>& value);
  ~scoped_variable();
  scoped_variable(const scoped_variable&) = delete;
  scoped_variable& operator=(const scoped_variable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

class captured_warnings {
 public:
  captured_warnings();
  ~captured_warnings();
  captured_warnings(const captured_warnings&) = delete;
  captured_warnings& operator=(const captured_warnings&) = delete;

  [[nodiscard]] std::string text() const { return stream_.str(); }

 private:
  std::ostringstream stream_;
  std::streambuf* previous_;
};

struct program_result {
  int status;
  std::string output;  ///< Both standard output and standard error.
};

std::filesystem::path program_folder();
/// Runs a program of this build, or one given by its absolute path.
program_result run_program(const std::string& name, const std::vector<std::string>& arguments);

int count_of(const std::string& text, const std::string& part);

}  // namespace test
