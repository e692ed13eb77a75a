#include "base/read_text.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_packed_text(std::string_view input) { read_text(written("text", input), 1 << 16); }

Seeds packed_text_seeds() {
  using namespace std::string_literals;
  return {"\xEF\xBB\xBFplain\r\n",
          "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x04\0\x43\xbe\xb7\xe8\x01\0\0\0"s};
}

const bool kHasPackedText = add_target(__FILE__, {fuzz_packed_text, packed_text_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
