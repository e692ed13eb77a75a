// A suite takes a buffer's contents from a file, where T1 may give a formula. The values are
// written once to the user's cache folder, and from there reach workers and boards as any data file
// does.
#pragma once

#include "formats/t1/field.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline formats::t1 {

// The path of a raw file whose element `i` is the value of `formula`.
std::string generated_file(const Field& formula, DataType type, int64_t count);

struct Magnitudes {
  double largest = 0;
  double sum = 0;
};
// Of the finite numbers among a file's last `count` elements, which leaves out any header.
Magnitudes magnitudes_in(const std::string& path, DataType type, int64_t count);

}  // namespace lwstune::internal::inline formats::t1
