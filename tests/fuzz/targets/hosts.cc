#include "boards/farm.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_hosts(std::string_view input) { parse_hosts(input, "f"); }

Seeds hosts_seeds() {
  return {"board1 # the first\r\nuser@board-2.example\n\nssh://user@board3:2222\n"};
}

const bool kHasHosts = add_target(__FILE__, {fuzz_hosts, hosts_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
