// A duration, a threshold and a mode.
#include "base/text.h"
#include "cli/options.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_option_values(std::string_view input) {
  cli::parse_seconds(std::string(take_until(input, ',')), "--budget");
  cli::parse_threshold(std::string(take_until(input, ',')));
  cli::parse_mode(std::string(input));
}

Seeds option_values_seeds() { return {"1.5 min,5%,rapid", "500ms,10,Normal"}; }

const bool kHasOptionValues = add_target(__FILE__, {fuzz_option_values, option_values_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
