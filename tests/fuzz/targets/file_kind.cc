#include "cli/file_kind.h"

#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_file_kind(std::string_view input) { cli::kind_of_file(written("file", input)); }

Seeds file_kind_seeds() {
  return {released_file("databases/acl_with_header.json"), released_file("results/failed.json"),
          released_file("t4/weigh.t4.json"), released_file("imported/acl_with_header.csv"),
          "variant,x,time_ms\n0,1,0.5\n"};
}

const bool kHasFileKind = add_target(__FILE__, {fuzz_file_kind, file_kind_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
