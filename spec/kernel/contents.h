// What a buffer holds before a launch.
#pragma once

#include "base/json.h"
#include "spec/kernel/data_file.h"

namespace lwstune::internal::inline spec {

struct Contents {
  enum class Kind { kPoison, kRandom, kConstant, kRange, kFile };
  Kind kind = Kind::kRandom;
  double least = 0;  // the constant, or the range [least, end)
  double end = 0;
  DataFile file{};

  bool operator==(const Contents&) const = default;
};

bool names_a_file(const Json& init);
Contents parse_contents(const Json& value, const DataShape& shape, const ParseContext& context);

// `seed` tells one buffer's random contents from another's. More bytes begin with the same values.
std::vector<std::byte> make_contents(const Contents& contents, DataType type, int64_t bytes,
                                     uint64_t seed);

}  // namespace lwstune::internal::inline spec
