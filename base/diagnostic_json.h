#pragma once

#include <nlohmann/json.hpp>

#include "base/diagnostic.h"

namespace lwstune::internal::inline base {

NLOHMANN_JSON_SERIALIZE_ENUM(PathStep::Kind, {{PathStep::Kind::kOther, "other"},
                                              {PathStep::Kind::kField, "field"},
                                              {PathStep::Kind::kArgument, "argument"},
                                              {PathStep::Kind::kFlag, "flag"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PathStep, kind, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, text, path, advice, cause, facts)

}  // namespace lwstune::internal::inline base
