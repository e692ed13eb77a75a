#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <cstdio>
#include <new>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/output.h"

namespace lwstune::cli {
namespace {

bool is_positional(const std::string& name) { return !name.starts_with('-'); }

int exit_code(StatusCode code) {
  const bool machine = code == StatusCode::kDeviceError || code == StatusCode::kOutOfMemory;
  return machine ? kDeviceFailed : kBadInput;
}

// An exception would not do: destructors of JSON values allocate, and code that passes over a bad
// file would pass over a good one. Files are replaced whole, so the program may end at any point.
[[noreturn]] void exit_for_lack_of_memory() {
  std::fflush(stdout);
  std::fputs("lwstune: the host is out of memory", stderr);
  if (const std::string& file = internal::last_file_read(); !file.empty()) {
    std::fputs("; the last file that was read is ", stderr);
    // As printable(), which would allocate.
    for (const unsigned char c : file) std::fputc(c < ' ' || c == 0x7f ? '?' : c, stderr);
  }
  std::fputc('\n', stderr);
  _exit(kDeviceFailed);
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& about,
                            const std::string& example) {
  app_.require_subcommand(0, 1);
  CLI::App* added = app_.add_subcommand(name, about)->footer("Example:\n  " + example);
  return {*added->group(about.empty() ? "" : "Subcommands"), chosen_};
}

void Command::option(const std::string& name, std::string& value, const std::string& form,
                     const std::string& help, bool required) {
  app_.add_option(name, value, help)->type_name(form)->required(required || is_positional(name));
}

void Command::option(const std::string& name, std::optional<std::string>& value,
                     const std::string& form, const std::string& help) {
  app_.add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(form);
}

void Command::option(const std::string& name, std::vector<std::string>& values,
                     const std::string& form, const std::string& help) {
  CLI::Option* option = app_.add_option(name, values, help)->type_name(form);
  option->required(is_positional(name))->allow_extra_args(is_positional(name));
}

void Command::list(const std::string& name, std::vector<std::string>& values,
                   const std::string& form, const std::string& help, bool required) {
  app_.add_option(name, values, help)->type_name(form)->required(required);
}

void Command::integer(const std::string& name, int64_t& value, int64_t least, int64_t most,
                      const std::string& help, bool required) {
  const auto store = [=, &value](const std::string& text) {
    internal::in_context(internal::flag_step(name), [&] {
      value = internal::parse_integer(text);
      if (value < least || value > most) internal::reject("it must be from {} to {}", least, most);
    });
  };
  app_.add_option_function<std::string>(name, store, help)->type_name("N")->required(required);
}

void Command::flag(const std::string& name, bool& value, const std::string& help) {
  CLI::Option* option = app_.add_flag(name, value, help);
  if (help.empty()) option->group("");
}

void Command::leftovers(std::vector<std::string>& values) {
  app_.allow_extras()->parse_complete_callback(
      [&app = app_, &values] { values = app.remaining(); });
}

void Command::action(std::function<int()> run) {
  app_.final_callback([&chosen = chosen_, run = std::move(run)] { chosen = run; });
}

int run_program(int argc, char** argv, const std::function<void(Command&)>& add_commands,
                void (*on_error)(const internal::Error&)) {
  std::set_new_handler(exit_for_lack_of_memory);
  CLI::App app("Finds the fastest way to launch a kernel on a device, and remembers it.",
               "lwstune");
  app.footer(
      "Example:\n  lwstune tune quick --db tuning.json\n  lwstune bench quick --db tuning.json");
  app.set_version_flag("--version", "lwstune " + internal::version_text());
  std::function<int()> chosen;
  int code = kBadInput;
  const std::optional<internal::Error> failure = internal::failure_of([&] {
    Command root(app, chosen);
    add_commands(root);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) internal::reject("{} (see --help)", error.what());
      code = app.exit(error);
      return;
    }
    if (!chosen) internal::reject("name a command\n{}", app.help());
    code = chosen();
  });
  if (failure) {
    if (on_error != nullptr) on_error(*failure);
    say(std::string("lwstune: ") + failure->what());
    return exit_code(failure->code());
  }
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return code;
  say("lwstune: cannot write to standard output");
  return kDeviceFailed;
}

}  // namespace lwstune::cli
