#include "base/json.h"

#include <nlohmann/json.hpp>

#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_json(std::string_view input) { pretty_json(parse_json(input, "f")); }

Seeds json_seeds() {
  return {R"({"a": [1, -2.5e3, null, true], /* b */ "c": {"d": "\u00e9"}})", "\xEF\xBB\xBF[]"};
}

const bool kHasJson = add_target(__FILE__, {fuzz_json, json_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
