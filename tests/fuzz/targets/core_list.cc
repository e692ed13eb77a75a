#include "base/cores.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_core_list(std::string_view input) { format_cores(parse_cores(std::string(input))); }

Seeds core_list_seeds() { return {"0-3,6", "4"}; }

const bool kHasCoreList = add_target(__FILE__, {fuzz_core_list, core_list_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
