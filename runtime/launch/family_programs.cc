#include "runtime/launch/family_programs.h"

#include <nlohmann/json.hpp>

#include <numeric>

#include "backends/opencl/enqueue.h"
#include "base/error.h"
#include "runtime/database/lookup_access.h"
#include "spec/kernel/kernel_program.h"

namespace lwstune::internal::inline runtime {
namespace {

// Which of the application's sources a variant may be: those at the places of its own among the
// family's, or else all of them, since an application may join or split its files.
std::vector<std::vector<size_t>> readings_of(const Json& family, const Json& variant,
                                             size_t source_count) {
  std::vector<Json> names;
  for (const Json& one : member(family, "variants")) {
    for (const Json& name : member(one, "source")) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  std::vector<size_t> own;
  for (const Json& name : member(variant, "source"))
    own.push_back(std::ranges::find(names, name) - names.begin());
  std::vector<size_t> all(source_count);
  std::iota(all.begin(), all.end(), 0);
  if (names.size() > source_count || own == all) return {all};
  return {own, all};
}

bool has_code_of(const BuiltProgram& program, const Json& variant) {
  const TunedCode code = program.find(member(variant, "fingerprint"));
  // Text before the tuned code may set any macro that it uses.
  return (code.match == SourceMatch::kSame || code.match == SourceMatch::kSameCode) &&
         code.other_macro_than(options_in(variant), [](const std::string&) { return true; })
             .empty();
}

}  // namespace

FamilyBuild::FamilyBuild(ProgramCache::Program program, const Json& variant, const ClDevice& device)
    : program_(std::move(program)), has_large_groups_(member(variant, "large_groups") == true) {
  const Json only = Json::array({variant});
  for (const Json& stage : variant.contains("stages") ? variant["stages"] : only) {
    const std::string name = text_of(stage, "kernel");
    cl_kernel kernel = spare_.emplace_back(kernel_of(program_.get(), name.c_str())).get();
    stages_.push_back(
        {name, kernel_limits(kernel, device), local_bytes_of(kernel, device),
         cl_query<cl_uint>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)});
  }
}

void FamilyBuild::take_kernels(cl_kernel* kernels) {
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) {
    std::vector<Owned<cl_kernel>> made;
    made.reserve(stages_.size());
    for (const Stage& stage : stages_)
      made.push_back(kernel_of(program_.get(), stage.kernel.c_str()));
    spare_ = std::move(made);
  }
  for (size_t stage = stages_.size(); stage-- > 0; spare_.pop_back())
    kernels[stage] = spare_.back().release();
}

void FamilyBuild::give_back(const cl_kernel* kernels) {
  const std::lock_guard lock(mutex_);
  for (size_t stage = 0; stage < stages_.size(); ++stage) spare_.emplace_back(kernels[stage]);
}

FamilyPrograms::FamilyPrograms(const std::vector<const Json*>& families, SourceBundle source,
                               ProgramCache& programs)
    : source_(std::move(source)), programs_(programs) {
  for (const Json* family : families) {
    for (const Json& variant : member(*family, "variants")) {
      for (const std::vector<size_t>& parts :
           readings_of(*family, variant, source_.source_count())) {
        if (!has_code_of(source_.analysed(parts, options_in(variant)), variant)) continue;
        variants_[&variant].text = source_.text_of(parts);
        forms_.insert(family);
        break;
      }
    }
  }
  if (forms_.empty()) {
    fail(
        StatusCode::kIllegalLaunch,
        "its code, a header or a macro is not as it was tuned, so the suite's launch rules may not "
        "hold. Give the case's sources in their order, or tune it again");
  }
}

FamilyBuild& FamilyPrograms::build(const Json& family, const std::string& variant,
                                   std::string_view options) {
  const auto code = variants_.find(&described_variant(&family, variant));
  if (code == variants_.end())
    fail(StatusCode::kIllegalLaunch, "the code of variant '{}' is not as it was tuned", variant);
  const auto& [status, build] = code->second.builds.get(options, [&] {
    source_.require_unchanged();
    std::unique_ptr<FamilyBuild> made;
    const Status outcome = to_status([&] {
      made = std::make_unique<FamilyBuild>(
          programs_.program({code->second.text, std::string(options) + source_.options()}),
          *code->first, programs_.device());
    });
    // Any other failure may pass.
    if (outcome.code() != StatusCode::kBuildFailed) require(outcome);
    return std::pair(outcome, std::move(made));
  });
  require(status);
  return *build;
}

}  // namespace lwstune::internal::inline runtime
