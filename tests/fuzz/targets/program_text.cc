// A line of options, and then a source.
#include "capture/library/program_text.h"

#include "base/text.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_program_text(std::string_view input) {
  const std::string text = confined(input);
  std::string_view source = text;
  const std::string_view options = take_until(source, '\n');
  const ProgramText program =
      gather_program_text(std::string(source), options, {{"given.h", "#include <given.h>"}});
  link_program_texts({program, program}, options);
}

Seeds program_text_seeds() {
  return {
      "-I headers -DH=offset.clh\n#include \"plain.cl\"\n# include <offset.clh>\n#define S(x) "
      "#x\n#include S(H)\n",
      "-Iheaders -cl-fast-relaxed-math\n" + released_file("suites/own/scale.cl")};
}

const bool kHasProgramText = add_target(__FILE__, {fuzz_program_text, program_text_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
