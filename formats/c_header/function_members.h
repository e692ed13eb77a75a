// What a header adds to the launch of a family of functions: the build to call, and its parameters.
#pragma once

#include <set>

#include "formats/c_header/function_object.h"

namespace lwstune::internal::inline formats {

class FunctionMembers {
 public:
  // Without an object, the header only says which build is chosen.
  FunctionMembers(const ShippedFamily& family, FunctionObject* object);

  // Statements that fill in `launch`.
  std::string assignments(const ShippedFamily::OnDevice& device, const ShippedFamily::Tuned& build);
  // These two are of the builds so far.
  std::string members() const;
  std::string declarations() const;

  // Statements that set `found`, through the function PREFIX_i_find() of a device whose builds this
  // processor can run. Empty without an object.
  std::string search(const std::string& prefix) const;

 private:
  const ShippedFamily& family_;
  FunctionObject* object_;
  std::map<std::string, Json> signatures_;  // by variant
  bool has_one_signature_ = true;
  std::set<std::string> parameters_;  // those that are always whole numbers
  std::set<std::string> declarations_;
};

}  // namespace lwstune::internal::inline formats
