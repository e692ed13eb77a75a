// A case of a user's kernel.
#pragma once

#include <set>

#include "workloads/case.h"

namespace lwstune::internal::inline spec {
struct KernelDescription;
struct Parameter;
}  // namespace lwstune::internal::inline spec

namespace lwstune::internal::inline workloads {

class KernelCase final : public Case {
 public:
  static constexpr const char* kKind = "kernel";

  // `item` is a suite's case with one value for each size. Its files are relative to `folder`.
  KernelCase(const Json& item, std::string folder, std::string origin);
  // Reads no file, since on a board they arrive later and at other paths. So the hashes travel too.
  explicit KernelCase(const Json& value);
  static CasePtr from_json(const Json& value);
  Json to_json() const override;

  std::string source_hash(const std::string& /*backend*/) const override { return source_hash_; }
  std::string case_hash() const override { return case_hash_; }
  std::string family_hash() const override { return family_hash_; }
  bool has_sample_data() const override { return has_sample_data_; }
  // Nothing has checked this kernel's output under another case's winner.
  bool is_worth_borrowing(const LaunchConfig& /*config*/) const override { return false; }
  bool runs_on(const std::string& backend) const override { return backend == "opencl"; }
  Work work() const override { return work_; }
  ParamValues values_of(const LaunchConfig& config) const override;
  std::optional<Recipe> recipe_of(const LaunchConfig& config,
                                  const DeviceLimits& limits) const override;
  std::vector<std::string> files() const override { return files_; }
  std::vector<std::string> folders() const override;
  CasePtr relocated(const std::string& root) const override;
  bool needs_validation() const override { return true; }
  void validate(Target& target, Scope scope) const override;
  Space::Size check(Target& target) const override;
  CasePtr with_next_default(const std::string& why) const override;
  SpacePtr space_from_json(const Json& value) const override;
  std::unique_ptr<Workload> open(Target& target) const override;

 private:
  KernelDescription description(const DeviceLimits& device) const;
  // All that can be known without the files.
  KernelDescription outline(const std::optional<DeviceLimits>& device) const;
  void keep_meanings(const KernelDescription& description);

  std::string item_;  // as JSON, which is smaller than its tree
  std::string folder_;
  std::string source_hash_;
  std::string case_hash_;
  std::string family_hash_;
  bool has_sample_data_ = false;
  std::vector<std::string> files_;
  Work work_;
  // By variant: the parameters that are not plain integers, and KernelVariant::zero_when_false.
  std::shared_ptr<const std::map<std::string, std::vector<Parameter>>> meanings_;
  std::map<std::string, std::set<std::string>> zero_when_false_;
  size_t skipped_baselines_ = 0;
  std::string why_skipped_;
};

}  // namespace lwstune::internal::inline workloads
