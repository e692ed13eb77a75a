// The part of CLI11 that the commands use. Its header is slow to compile, so only one file has it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace CLI {
class App;
}

namespace lwstune::cli {

enum ExitCode {
  kDone = 0,
  kWrongOutput = 1,
  kRegression = 1,
  kBadInput = 2,
  kDeviceFailed = 3,
  kNoAnswer = 4,
};

// A wrong output outranks a failed device.
inline int worse_exit(int a, int b) { return a == kDone || b == kWrongOutput ? b : a; }

// A name without dashes is positional, and required. The variables must outlive the parse.
class Command {
 public:
  Command(CLI::App& app, std::function<int()>& chosen) : app_(app), chosen_(chosen) {}

  // With nothing to say `about` it, it is left out of the help.
  Command subcommand(const std::string& name, const std::string& about, const std::string& example);

  void option(const std::string& name, std::string& value, const std::string& form,
              const std::string& help, bool required = false);
  void option(const std::string& name, std::optional<std::string>& value, const std::string& form,
              const std::string& help);
  void option(const std::string& name, std::vector<std::string>& values, const std::string& form,
              const std::string& help);
  // A flag that takes all the values up to the next one.
  void list(const std::string& name, std::vector<std::string>& values, const std::string& form,
            const std::string& help, bool required = false);
  void integer(const std::string& name, int64_t& value, int64_t least, int64_t most,
               const std::string& help, bool required = false);
  // One without help is hidden.
  void flag(const std::string& name, bool& value, const std::string& help);
  // Takes the arguments that nothing else does.
  void leftovers(std::vector<std::string>& values);

  // Runs after the parse, if this command was chosen, and gives the exit code.
  void action(std::function<int()> run);

 private:
  CLI::App& app_;
  std::function<int()>& chosen_;
};

// Parses, runs the chosen action, and turns a failure into a message and an exit code.
int run_program(int argc, char** argv, const std::function<void(Command&)>& add_commands,
                void (*on_error)(const internal::Error&));

}  // namespace lwstune::cli
