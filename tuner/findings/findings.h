// What a search learned, in the few numbers that a report draws. Its times are the search's
// rough ones.
#pragma once

#include "base/json.h"
#include "tuner/findings/factors.h"

namespace lwstune::internal::inline tuner {

struct Findings {
  struct Value {
    std::string name;
    int64_t tried = 0;
    double best_ns = 0;  // 0 if every candidate with it failed
  };
  struct Parameter {
    std::string name;
    double effect = 1;            // see Factor
    int64_t values_left_out = 0;  // the slowest, where there are too many
    std::vector<Value> values{};
  };
  // A new best.
  struct Gain {
    double seconds;
    double ns;
  };

  std::vector<Parameter> parameters{};  // the largest effect first
  std::vector<Gain> gains{};
  double seconds = 0;  // until the last trial
  // Of one launch, where the case states them.
  double flops = 0;
  double bytes = 0;
};

Findings findings_of(const Landscape& landscape, const std::vector<Factor>& factors);

// Rounded to so many significant digits, which keeps a file small.
Json to_digits(double value, int digits);
Json to_json(const Findings& findings);

// Version 1 stored them in an entry, often in place of its search. What is not well-formed is left
// out.
Findings findings_in(const Json& entry);

}  // namespace lwstune::internal::inline tuner
