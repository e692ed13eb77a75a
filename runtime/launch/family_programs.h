// The programs of a family, built from an application's source. Thread-safe.
#pragma once

#include <set>

#include "backends/opencl/program_cache.h"
#include "base/memo.h"
#include "spec/source/source_bundle.h"

namespace lwstune::internal::inline runtime {

struct FamilyBuild {
  struct Kernel {
    KernelLimits limits;
    int64_t local_bytes;  // without its arguments
  };
  ProgramCache::Program program{};
  std::vector<Kernel> stages{};
  bool has_large_groups = false;
};

class FamilyPrograms {
 public:
  // Fails if the source has the code of none of `families`: their launch rules might not hold.
  FamilyPrograms(const std::vector<const Json*>& families, const SourceBundle& source,
                 ProgramCache& programs);

  // Those of which the source has some variant's code.
  const std::set<const Json*>& forms() const { return forms_; }

  // Fails with kBuildFailed, or with kIllegalLaunch for a variant whose code has changed.
  const FamilyBuild& build(const Json& family, const std::string& variant,
                           std::string_view options);

 private:
  struct VariantCode {
    SourceBundle::Expanded source;
    Memo<std::string, std::pair<Status, FamilyBuild>> builds{};  // by their options
  };

  FamilyBuild compile(const Json& variant, const ProgramSource& source);

  ProgramCache& programs_;
  std::set<const Json*> forms_;
  std::map<const Json*, VariantCode> variants_;
};

}  // namespace lwstune::internal::inline runtime
