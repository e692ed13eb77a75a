// Many JSON objects of few shapes, as tables: what a table's objects share stands once, in `same`,
// and each is a row of the rest. A column is the path of keys to one value.
#pragma once

#include <vector>

#include "base/json.h"

namespace lwstune::internal::inline runtime {

// A table for each shape, with its objects in their order.
Json pack_objects(const std::vector<Json>& objects);
// Fails if they are not well-formed, or would take more than `room` bytes as text, which it lowers.
std::vector<Json> unpack_objects(const Json& tables, int64_t& room);

}  // namespace lwstune::internal::inline runtime
