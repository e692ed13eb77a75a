#include "formats/acl/acl_file.h"

#include <nlohmann/json.hpp>

#include "runtime/database/document.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_acl_file(std::string_view input) {
  is_acl_file(input);
  Json document = empty_document();
  import_acl_file(document, input, "f");
  export_acl_file(document);
}

Seeds acl_file_seeds() {
  return {file_in_tree("tests/data/acl_with_header.csv"),
          "gemm_f32_4_4;8;1;1\r\nim2col_3x3;2;2;1\r\n"};
}

const bool kHasAclFile = add_target(__FILE__, {fuzz_acl_file, acl_file_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
