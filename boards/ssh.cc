#include "boards/ssh.h"

#include <algorithm>

#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "boards/job.h"

namespace lwstune::internal::inline boards {

namespace {

// A 64-bit kernel may tell a 32-bit userland that it is 32-bit too. `told` is what it says there,
// and `real` what it says when asked past that. Only a 64-bit Arm kernel says armv8l.
std::string kernel_machine(std::string_view told, std::string_view real) {
  if (told == "armv8l" || (told.starts_with("arm") && real == "aarch64")) return "aarch64";
  if (told.starts_with('i') && told.ends_with("86") && real == "x86_64") return "x86_64";
  return std::string(told);
}

}  // namespace

void check_host_name(const std::string& host) {
  std::string_view rest = host;
  if (rest.starts_with("ssh://")) rest.remove_prefix(6);
  const auto is_plain = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) ||
           std::string_view("._-@:%+[]").find(c) != std::string_view::npos;
  };
  const auto is_name = [](std::string_view part) { return !part.empty() && part[0] != '-'; };
  if (!std::ranges::all_of(rest, is_plain) || !std::ranges::all_of(split(rest, "@"), is_name)) {
    reject(
        "'{}' is not [USER@]HOST: a name has letters, digits, dots, _ and -, and does not begin "
        "with -",
        host);
  }
}

Ssh::Ssh(std::string host, std::string config)
    : host_(std::move(host)), config_(std::move(config)) {
  check_host_name(host_);
}

// A script is one line with no ' or !, so that any login shell hands it to sh unchanged.
std::vector<std::string> Ssh::command(const std::string& script) const {
  std::vector<std::string> arguments{"ssh", "-T"};
  if (!config_.empty()) arguments.insert(arguments.end(), {"-F", config_});
  for (const char* option :
       {"BatchMode=yes", "ConnectTimeout=30", "ServerAliveInterval=10", "ServerAliveCountMax=3",
        "RemoteCommand=none", "ClearAllForwardings=yes"}) {
    arguments.insert(arguments.end(), {"-o", option});
  }
  arguments.insert(arguments.end(),
                   {"--", host_,
                    R"(sh -c 'home=${XDG_CACHE_HOME:-$HOME/.cache}/lwstune; all=$home/bundles; )" +
                        script + "'"});
  return arguments;
}

Ssh::Probe Ssh::probe() const {
  // Without getconf, the fifth byte of an ELF file is 1 for 32 bits, and 2 for 64.
  const Finished said = run_to_end(command(
      fmt::format(R"(real=$({{ linux64 uname -m || cat /proc/sys/kernel/arch; }} 2> /dev/null); )"
                  R"(bits=$({{ getconf LONG_BIT || od -An -tu1 -j4 -N1 /bin/sh; }} 2> /dev/null); )"
                  R"(echo; echo {}$(uname -s) $(uname -m) ${{real:-unknown}} ${{bits:-unknown}} )"
                  R"($(ls "$all" 2> /dev/null))",
                  kEventMark)));
  const size_t mark = said.out.rfind(kEventMark);
  if (said.code != 0 || mark == std::string::npos) {
    const bool unknown = said.err.find("Host key verification failed") != std::string::npos;
    fail(StatusCode::kDeviceError, "cannot log in, and prompts are off: {}{}",
         trimmed(said.err.empty() ? said.out : said.err),
         unknown ? " Log in once with ssh itself, to check the board's key." : "");
  }
  const std::vector<std::string_view> words =
      split(split(std::string_view(said.out).substr(mark), "\r\n").front(), " ");
  if (words.size() < 5 || words[1] != "Linux")
    fail(StatusCode::kDeviceError, "it does not run Linux");
  const std::string machine = kernel_machine(words[2], words[3]);
  return {machine,
          machine.ends_with("64") && (words[4] == "32" || words[4] == "1"),
          {words.begin() + 5, words.end()}};
}

void Ssh::install(const Bundle& bundle) const {
  // It gets its name only when it is whole and on the disk. Those unused for a month go.
  const Finished said = run_to_end(
      command(fmt::format(
          R"(new=$all/new.$$; mkdir -p "$new" && tar -xzmf - -C "$new" && find "$new" -type f -exec sync {{}} + && )"
          R"({{ test -d "$all/{0}" || mv "$new"/* "$all/{0}"; }}; code=$?; rm -rf "$new"; )"
          R"(find "$all" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {{}} + 2> /dev/null; exit $code)",
          bundle.hash)),
      bundle.archive());
  if (said.code != 0)
    fail(StatusCode::kDeviceError, "cannot unpack the bundle there: {}", trimmed(said.err));
}

std::vector<std::string> Ssh::serving(const Bundle& bundle) const {
  return command(
      fmt::format(R"(touch "$all/{0}"; exec "$all/{0}/lwstune" board "$home")", bundle.hash));
}

}  // namespace lwstune::internal::inline boards
