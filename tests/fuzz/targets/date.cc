#include "analysis/history/dates.h"
#include "base/error.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_date(std::string_view input) {
  if (!parse_date(std::string(input))) reject("it is no date");
}

Seeds date_seeds() {
  return {"2025-08-01T12:30:59+02:00", "2019-12-31 23:59:59", "08/01/25 10:00:00",
          "31.12.19 23:59:59.5 Z"};
}

const bool kHasDate = add_target(__FILE__, {fuzz_date, date_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
