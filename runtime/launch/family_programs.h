// The programs of a family, built from an application's source. Thread-safe.
#pragma once

#include <set>

#include "backends/opencl/program_cache.h"
#include "base/error.h"
#include "base/memo.h"
#include "spec/source/source_bundle.h"

namespace lwstune::internal::inline runtime {

// One program of a variant, and its stages' kernels.
class FamilyBuild {
 public:
  FamilyBuild(ProgramCache::Program program, const Json& variant, const ClDevice& device);

  struct Stage {
    std::string kernel;
    KernelLimits limits;
    int64_t local_bytes;  // without its arguments
    cl_uint arguments;
  };
  const std::vector<Stage>& stages() const { return stages_; }
  bool has_large_groups() const { return has_large_groups_; }

  // One for each stage, which nobody else has. To create them takes longer than a launch, so those
  // that are given back are used again.
  void take_kernels(cl_kernel* kernels);
  void give_back(const cl_kernel* kernels);

 private:
  ProgramCache::Program program_;
  std::vector<Stage> stages_;
  bool has_large_groups_;
  std::mutex mutex_;
  std::vector<Owned<cl_kernel>> spare_;  // whole sets
};

class FamilyPrograms {
 public:
  // Fails if the source has the code of none of `families`: their launch rules might not hold.
  FamilyPrograms(const std::vector<const Json*>& families, SourceBundle source,
                 ProgramCache& programs);

  // Those of which the source has some variant's code.
  const std::set<const Json*>& forms() const { return forms_; }

  // Fails with kBuildFailed, or with kIllegalLaunch for a variant whose code has changed.
  FamilyBuild& build(const Json& family, const std::string& variant, std::string_view options);

 private:
  struct VariantCode {
    std::string text;
    Memo<std::string, std::pair<Status, std::unique_ptr<FamilyBuild>>>
        builds{};  // by their options
  };

  SourceBundle source_;
  ProgramCache& programs_;
  std::set<const Json*> forms_;
  std::map<const Json*, VariantCode> variants_;
};

}  // namespace lwstune::internal::inline runtime
