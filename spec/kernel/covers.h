// The sizes that an application may ask a family for: a range for some, and listed values for the
// rest. Constraints narrow it further.
#pragma once

#include <span>

#include "base/json.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal::inline spec {

// A value for each of a family's sizes, in the order of their names.
using SizeValues = std::vector<int64_t>;

constexpr size_t kMaxCoveredSizes = 16;

class Covers {
 public:
  struct Axis {
    std::string name;
    int64_t least = 0;
    int64_t most = 0;
    bool is_range = false;
  };

  // `ranges` is a suite's field, and `listed` its sizes, which may lack those that have a range.
  Covers(const Json& ranges, std::span<const Params> listed);
  static Covers from_json(const Json& value);
  Json to_json() const;

  const std::vector<Axis>& axes() const { return axes_; }
  // Each combination of the listed sizes, with every range at its least. There is at least one.
  const std::vector<SizeValues>& listed() const { return listed_; }

  bool contains(std::span<const int64_t> sizes) const;
  bool includes(const Covers& other) const;
  Params named(std::span<const int64_t> sizes) const;
  // Empty unless they have exactly these names.
  std::optional<SizeValues> values_of(const Params& sizes) const;

 private:
  std::vector<Axis> axes_;
  std::vector<SizeValues> listed_;
};

// For example "K=16 M=33".
std::string sizes_text(const Params& sizes);

}  // namespace lwstune::internal::inline spec
