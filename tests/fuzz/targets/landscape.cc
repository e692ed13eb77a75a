#include "formats/landscape/landscape.h"

#include "tests/fuzz/target.h"
#include "workloads/replay/replay.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_landscape(std::string_view input) {
  const Landscape landscape = parse_landscape(input, "f", AllFailed::kAccept);
  format_landscape(landscape);
  IndexedLandscape(landscape).space()->size();
}

Seeds landscape_seeds() {
  const std::string recorded = released_file("landscapes/flatten_u8_4096_1_1_4096_1.csv");
  return {"Title\n\n;x;y;compile_ms;time_ms\r\n0;1;a;7;0,5\r\n1;4.0;\"b;\";9;failed",
          recorded.substr(0, recorded.rfind('\n', 700) + 1)};
}

const bool kHasLandscape = add_target(__FILE__, {fuzz_landscape, landscape_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
