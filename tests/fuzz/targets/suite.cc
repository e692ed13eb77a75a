// With the descriptions of users' kernels.
#include "formats/suite/suite.h"

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "formats/t1/t1.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_suite(std::string_view input) {
  const std::string text = confined(input);
  if (!is_t1_problem(parse_json(text, "suite.json"))) parse_suite(text, "suite.json");
}

Seeds suite_seeds() {
  return {released_file("suites/ops.json"), released_file("suites/own/suite.json"),
          released_file("suites/own/forms.json"), file_in_tree("examples/kernels/reduction.json"),
          file_in_tree("examples/kernels/blur.json")};
}

const bool kHasSuite = add_target(__FILE__, {fuzz_suite, suite_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
