#include "base/error.h"
#include "base/text.h"
#include "formats/landscape/landscape.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_numbers(std::string_view input) {
  printable(input);
  number_in(input);
  for (const std::string_view part : split(input, " ")) {
    if (part.find('x') != std::string_view::npos) {
      parse_integers(part);
    } else {
      parse_decimal(part);
    }
  }
}

Seeds numbers_seeds() { return {"3x3 1,5 -7 2.5e-3", "1x1,0X9223372036854775807"}; }

const bool kHasNumbers = add_target(__FILE__, {fuzz_numbers, numbers_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
