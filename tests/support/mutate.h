#pragma once

#include <string>

#include "tests/support/random_case.h"

namespace lwstune::testing {

// `text` with a few of the slips that editors, scripts and broken transfers make. Most keep the
// syntax whole, so that they reach the code behind the parser.
inline std::string mutated(std::string text, Random& random) {
  static const std::vector<std::string> kValues{"0",
                                                "-1",
                                                "1.5",
                                                "null",
                                                "true",
                                                "[]",
                                                "{}",
                                                "\"\"",
                                                "[[1]]",
                                                "1e999",
                                                "4294967296",
                                                "9223372036854775807",
                                                "18446744073709551615",
                                                "\"x\"",
                                                "[0,0,0]",
                                                "\"1x1\"",
                                                "\xff",
                                                ";",
                                                ","};
  for (int64_t slips = random.between(1, 3); slips > 0 && !text.empty(); --slips) {
    const size_t at = random.between(0, std::ssize(text) - 1);
    const size_t value = text.find_first_of(":;,x", at);
    const size_t end = value == std::string::npos ? value : text.find_first_of(",;}]\n", value + 1);
    if (random.one_in(10)) {
      text.resize(at);
    } else if (random.one_in(8)) {
      text[at] = static_cast<char>(random.between(0, 255));
    } else if (const size_t digit = text.find_first_of("0123456789", at);
               digit != std::string::npos && random.one_in(2)) {
      text.replace(digit, 1,
                   std::to_string(random.between(0, int64_t{1} << random.between(1, 44))));
    } else if (end != std::string::npos) {
      text.replace(value + 1, end - value - 1, random.pick(kValues));
    }
  }
  return text;
}

}  // namespace lwstune::testing
