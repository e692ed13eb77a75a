// T4 results, and Kernel Tuner's caches.
#include "formats/landscape/landscape.h"
#include "formats/tuners/landscape_file.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_tuner_results(std::string_view input) {
  format_landscape(
      parse_any_landscape(std::string(input), "f", ignore_warning, AllFailed::kAccept));
}

Seeds tuner_results_seeds() {
  return {
      released_file("t4/weigh.t4.json"),
      R"({"device_name": "d", "tune_params_keys": ["block", "T"], "objective": "time", "cache": {
"32,float": {"block": 32, "T": "float", "time": 0.5, "times": [0.4], "compile_time": 7, "x": NaN},
"64,half": {"block": [64, 1], "T": "half", "time": "CompilationFailedConfig"},)"};
}

const bool kHasTunerResults = add_target(__FILE__, {fuzz_tuner_results, tuner_results_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
