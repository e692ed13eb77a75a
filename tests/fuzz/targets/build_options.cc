#include "spec/source/options.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_build_options(std::string_view input) {
  option_words(input);
  split_header_folders(input);
}

Seeds build_options_seeds() {
  return {R"(-D A=1 -DB="x y" -U C -I headers -I"my folder" -cl-mad-enable -I)"};
}

const bool kHasBuildOptions = add_target(__FILE__, {fuzz_build_options, build_options_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
