// Apart from database_test, since a sanitizer cannot work under a limit on addresses.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdlib>

#include "lwstune/lookup.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

TEST(Database, AnApplicationIsToldThatItDoesNotFitInMemory) {
  std::string text = R"({"format": "lwstune-db", "version": 1, "devices": [], "x": [)";
  while (text.size() < 16 << 20) text += "0,";
  const std::string path = written("big.json", text + "0]}");
  for (const rlim_t mib : {80, 100, 120, 140}) {
    const auto load = [&] {
      const rlimit limit{mib << 20, mib << 20};
      setrlimit(RLIMIT_AS, &limit);
      std::_Exit(Database().load(path).code() == StatusCode::kOutOfMemory ? 0 : 1);
    };
    EXPECT_EXIT(load(), ::testing::ExitedWithCode(0), "") << mib;
  }
}

}  // namespace
}  // namespace lwstune::testing
