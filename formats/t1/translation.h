// What the parts of one problem's translation share. Each part adds its fields to the case.
#pragma once

#include "base/error.h"
#include "formats/t1/field.h"

namespace lwstune::internal::inline formats::t1 {

struct Translation {
  std::string folder;
  Warn warn;
  // Kernel Tuner needs a ProblemSize, and KTT knows of none. The two read some fields differently.
  bool is_for_kernel_tuner = false;
  python::Names names{};
  Json item = Json::object();
};

// In this order, since each may use the names that an earlier one has added.
void translate_parameters(const Field& space, Translation& translation);
void translate_launch(const Field& kernel, const std::string& source, Translation& translation);
void translate_conditions(const Field& space, Translation& translation);
void translate_arguments(const Field& kernel, Translation& translation);

}  // namespace lwstune::internal::inline formats::t1
