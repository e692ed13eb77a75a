// Builds a function's program with GCC or Clang. Its options begin with "-x c" or "-x c++".
#pragma once

#include <set>

#include "backends/backend.h"
#include "backends/host/runner/toolchain.h"
#include "base/subprocess.h"

namespace lwstune::internal::inline backends {

// In C, "MARK(function, count);" becomes lwt_parameter_0 and so on, which are the types of the
// function's first `count` parameters, and lwt_parameter_count.
constexpr std::string_view kParameterTypesMark = "lwt_parameter_types";
// All that a library exports; see HostFunction.
constexpr const char* kRepeatSymbol = "lwstune_repeat";

// With the compiler's log.
[[noreturn]] void fail_to_compile(std::string_view log);

class HostCompiler final : public Compiler {
 public:
  HostCompiler(Toolchain toolchain, const Processor& processor, std::string build_folder);

  // Gives a shared library, which also stays in the folder.
  std::string compile(const ProgramSource& program) override;
  // For a program to link. All its symbols but `entry` are local, since other builds have the same.
  void compile_object(const ProgramSource& program, const std::string& entry,
                      const std::string& path);
  void join_objects(const std::vector<std::string>& objects, const std::string& path) const;

 private:
  using Words = std::vector<std::string>;
  struct Options {
    std::string language;
    Words preprocessor{};
    Words code{};
    Words libraries{};
  };

  Options options_of(const ProgramSource& program) const;
  Finished run(std::initializer_list<Words> parts) const;
  void require_run(std::initializer_list<Words> parts) const;
  // `output` are the options that say what to make.
  void build(const std::string& text, const Options& options, const Words& output);
  std::string own_file(const char* ending) const;

  Toolchain toolchain_;
  std::string folder_;
  Words processor_options_;
  std::set<std::string> faithful_headers_;  // a failure with one has been seen without it too
};

}  // namespace lwstune::internal::inline backends
