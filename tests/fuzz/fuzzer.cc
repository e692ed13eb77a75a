// The entry points for libFuzzer, which tools/fuzz runs from the top of the tree.
// LWSTUNE_FUZZ_TARGET names the target. Its first inputs are written to LWSTUNE_FUZZ_CORPUS.
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "base/text.h"
#include "tests/fuzz/target.h"
#include "tests/support/mutate.h"

namespace {

namespace fuzz = lwstune::internal::fuzz;

const fuzz::Target* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* name = std::getenv("LWSTUNE_FUZZ_TARGET");
  if (name == nullptr || !fuzz::targets().contains(name)) {
    std::cerr << "LWSTUNE_FUZZ_TARGET must name a file in tests/fuzz/targets, without its .cc\n";
    std::exit(2);
  }
  chosen = &fuzz::targets().at(name);
  if (const char* corpus = std::getenv("LWSTUNE_FUZZ_CORPUS")) {
    for (const std::string& input : fuzz::starting_inputs(name))
      fuzz::written(corpus + ("/" + lwstune::internal::hash_text(input)), input);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

// libFuzzer's own changes seldom leave JSON whole, so they seldom reach the code behind it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  lwstune::testing::Random random(seed);
  if (!random.one_in(3)) return LLVMFuzzerMutate(data, size, most);
  char* text = reinterpret_cast<char*>(data);
  return lwstune::testing::mutated({text, size}, random).copy(text, most);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::refusal_of(*chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}
