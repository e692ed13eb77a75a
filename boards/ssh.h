// The system's ssh, with the user's configuration. Nothing of the user's goes into a command that a
// shell reads: the host is an argument of its own, and all else travels on standard input.
#pragma once

#include <string>
#include <vector>

#include "boards/bundle.h"

namespace lwstune::internal::inline boards {

// Fails unless it is [USER@]HOST or an ssh:// address, of characters that no shell minds: ssh puts
// the name into a ProxyCommand as it is.
void check_host_name(const std::string& host);

class Ssh {
 public:
  // `config` is a file for ssh's -F, or empty.
  Ssh(std::string host, std::string config);

  struct Probe {
    std::string machine;               // the kernel's, as `uname -m` gives it to a 64-bit program
    bool has_32_bit_userland;          // on a 64-bit kernel
    std::vector<std::string> bundles;  // the hashes of those that the board has
  };
  Probe probe() const;
  void install(const Bundle& bundle) const;

  // The command that starts serve_as_board() there.
  std::vector<std::string> serving(const Bundle& bundle) const;

 private:
  std::vector<std::string> command(const std::string& script) const;

  std::string host_;
  std::string config_;
};

}  // namespace lwstune::internal::inline boards
