// A case of a user's kernel or function.
#pragma once

#include "backends/backend.h"
#include "spec/kernel/parse_context.h"
#include "workloads/case.h"

namespace lwstune::internal::inline workloads {

class KernelCase final : public Case, CaseFiles, LaunchRules {
 public:
  static constexpr const char* kKind = "kernel";

  // `item` is a suite's case with one value for each size. Its files are relative to the folder in
  // `options`; if they are not read, it can be described and stored but not run.
  KernelCase(const Json& item, const ReadOptions& options, std::string place,
             std::shared_ptr<const Covers> covers = {});
  // Reads no file, since on a board they arrive later and at other paths. So the hashes travel too.
  explicit KernelCase(const Json& value);
  static CasePtr from_json(const Json& value);
  Json to_json() const override;

  std::string source_hash(const std::string& /*backend*/) const override { return source_hash_; }
  bool runs_on(const std::string& backend) const override {
    return backend == (is_function ? "cpu" : "opencl");
  }
  // Nothing has checked this kernel's output under another case's winner.
  bool is_worth_borrowing(const LaunchConfig& /*config*/) const override { return false; }
  const CaseFiles* files() const override { return this; }
  const LaunchRules* rules() const override { return this; }
  void validate(Target& target, Scope scope) const override;
  Space::Size check(Target& target) const override;
  CasePtr with_next_default(const std::string& why) const override;
  SpacePtr space_from_json(const Json& value) const override;
  std::unique_ptr<Workload> open(Target& target) const override;
  Trial check_against(Workload& earlier, Target& target, const LaunchConfig& config) const override;

 private:
  std::vector<std::string> paths() const override { return paths_; }
  std::vector<std::string> folders() const override;
  CasePtr relocated(const std::string& root) const override;

  Json family() const override;
  BuildSummary builds(const DeviceLimits& limits) const override;
  std::optional<Recipe> recipe_of(const LaunchConfig& config,
                                  const DeviceLimits& limits) const override;
  std::optional<LaunchConfig> as_candidate(const LaunchConfig& winner,
                                           const DeviceLimits& limits) const override;
  void look_up_indices(std::vector<LaunchConfig>& configs,
                       const DeviceLimits& limits) const override;
  ProgramSource program_for(const FunctionBuild& build) const override;
  const Covers* covers() const override { return covers_.get(); }
  SizeDraws draws(const DeviceLimits& limits, uint64_t seed) const override;
  std::string selector_hash(const std::string& of_family) const override;
  CasePtr at(const Params& other, const DeviceLimits& limits) const override;

  Backend& backend_of(Target& target) const;
  KernelCase with_default_for(const Params& other, const DeviceLimits& limits) const;
  KernelCase with_sizes(const Params& other) const;
  void require_covers_fit(Target& target) const;
  KernelDescription description(const DeviceLimits& device) const;
  // All that can be known without the files.
  KernelDescription outline(const std::optional<DeviceLimits>& device) const;

  // These two are JSON, whose text is smaller than its tree.
  std::string item_;
  std::string source_facts_;
  std::string folder_;
  std::string root_;  // stands for "/"
  std::string source_hash_;
  std::vector<std::string> paths_;
  std::shared_ptr<const Covers> covers_;
  bool is_drawn_ = false;
  size_t skipped_baselines_ = 0;
  std::string why_skipped_;
};

// Whether any variant has a legal launch, as far as that is known without a compiler. Fails for an
// expression that does, and for a `default` that is not allowed.
bool has_candidate(const KernelDescription& description);

}  // namespace lwstune::internal::inline workloads
