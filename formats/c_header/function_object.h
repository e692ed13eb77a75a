// The builds of functions that a header chooses among, as one object file for a program to link.
#pragma once

#include <set>

#include "backends/host/runner/toolchain.h"
#include "formats/c_header/shipped_family.h"
#include "workloads/case.h"

namespace lwstune::internal::inline formats {

// The object has it, and it gives the features of the processor that the program runs on.
constexpr const char* kFeaturesSymbol = "lwstune_processor_features";

class FunctionObject {
 public:
  // The sources and the options come from `cases`, and only the choice of them from the database.
  FunctionObject(std::vector<CasePtr> cases, Toolchain toolchain, Warn warn)
      : cases_(std::move(cases)), toolchain_(std::move(toolchain)), warn_(std::move(warn)) {}

  const std::string& architecture() const { return toolchain_.architecture; }

  // Returns the symbol that the build will have. Fails unless the suite is as it was tuned.
  std::string add(const ShippedFamily::OnDevice& device, const ShippedFamily::Tuned& build);

  void write(const std::string& path) const;

 private:
  const Case& case_of(const Json& family) const;

  std::vector<CasePtr> cases_;
  Toolchain toolchain_;
  Warn warn_;
  std::set<std::string> warned_;                                        // the families
  std::map<Processor, std::map<std::string, ProgramSource>> programs_;  // by symbol
};

}  // namespace lwstune::internal::inline formats
