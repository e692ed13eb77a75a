#include "lwstune/autotune.h"

#include <nlohmann/json.hpp>

#include <mutex>
#include <set>

#include "backends/device_version.h"
#include "backends/opencl/context.h"
#include "base/clusters.h"
#include "base/files.h"
#include "kernels/problem.h"
#include "runtime/database/cluster.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "runtime/launch/queue_device.h"
#include "spec/kernel/family.h"
#include "tuner/case/tune_case.h"
#include "tuner/case/warm_start.h"
#include "workloads/kernel/bound_kernel.h"
#include "workloads/op/op_workloads.h"

namespace lwstune {
namespace internal::inline tuner {

class AutotuneState {
 public:
  using Usable = std::function<bool(const LaunchConfig&)>;
  using WithWorkload = std::function<void(const std::function<void(Workload&)>&)>;

  void open(const std::string& path) {
    const std::lock_guard lock(mutex_);
    document_ = file_size(path) > 0 ? load_document(path) : empty_document();
    path_ = path;
    unsaved_.clear();
    searched_.clear();
  }

  // Offers `usable` the stored winner, and failing that the result of a search, which it must take.
  void tuned(const DeviceId& device, const std::string& config_id, const std::string& hash,
             Autotuner::Seconds budget, const Usable& usable, const WithWorkload& with_workload,
             const Json& family = {}) {
    const std::lock_guard lock(mutex_);
    const std::optional<Entry> known = stored_entry(device, config_id, hash);
    const bool current = known && usable(known->config);
    if (current && (known->finished || searched_.contains({device, config_id}))) return;

    const Origin origin{hash, "", device_version(device)};
    CaseOptions options{.start = warm_start_for(document_, device, {config_id}, origin),
                        .deadline = Deadline(budget.count()),
                        .origin = origin};
    SearchProgress progress =
        progress_from(find_search(find_record(document_, device), config_id, options.origin));
    std::optional<Entry> entry;
    with_workload([&](Workload& workload) {
      if (workload.speed_bound() == SpeedBound::kNone)
        options.least_stress_seconds = kLeastKernelStressSeconds;
      entry = tune_case(workload, options, progress).entry;
    });
    if (!entry || !usable(entry->config)) {
      const auto reasons = reasons_by_label(progress);
      fail(StatusCode::kDeviceError, "{}: no candidate worked{}", config_id,
           reasons.empty() ? "" : "; one " + reasons.begin()->second);
    }
    if (!family.is_null()) entry->family = family_key(family);
    unsaved_.push_back(to_json_with_family(
        Update{device, config_id, entry, entry->finished ? std::nullopt : std::optional(progress),
               known && !current},
        family));
    apply_update(document_, unsaved_.back());
    searched_.emplace(device, config_id);
  }

  void save() {
    const std::lock_guard lock(mutex_);
    if (path_.empty()) reject("the Autotuner has no file: call open() first");
    if (unsaved_.empty()) return;
    rewrite_database(path_, [this](Json& document) {
      for (const Json& update : unsaved_) apply_update(document, update);
    });
    unsaved_.clear();
  }

 private:
  // The rest of a suite's case is not known here, so any case_hash will do.
  std::optional<Entry> stored_entry(const DeviceId& device, const std::string& config_id,
                                    const std::string& hash) const {
    for (const Json* entry : entries_of(find_record(document_, device), config_id)) {
      const Origin origin = origin_of(*entry);
      if (origin.matches({hash, origin.case_hash, device_version(device)}))
        return entry_from(*entry);
    }
    // 0.2.0 had one record for both clusters.
    const std::optional<Cluster> cluster = cluster_of(device);
    if (!cluster) return std::nullopt;
    return entry_from(
        find_entry(find_record(document_, cluster->device), config_id, {hash, "", ""}));
  }

  std::mutex mutex_;
  std::string path_;
  Json document_ = empty_document();
  std::vector<Json> unsaved_;
  std::set<std::pair<DeviceId, std::string>> searched_;
};

}  // namespace internal::inline tuner

using namespace internal;  // NOLINT(google-build-using-namespace)

Autotuner::Autotuner() : state_(std::make_shared<AutotuneState>()) {}

Status Autotuner::open(const std::string& path) {
  return to_status([&] { state_->open(path); });
}

Status Autotuner::configure(ClOp& target, const ClContext& context, const Op& op,
                            const TensorInfo& input, TensorInfo& output, Seconds budget) {
  return to_status([&] {
    const Problem problem = make_problem(op, input, output);
    const ProgramCache& programs = ContextAccess::programs(context);
    state_->tuned(
        programs.device().id, problem.config_id, source_hash(*problem.def, "opencl"), budget,
        [&](const LaunchConfig& config) {
          return target.configure(context, op, input, output, &config).ok();
        },
        [&](const auto& use) {
          ClRunner runner(programs.context(), programs.device().handle, {});
          use(*make_cl_workload(problem, runner));
        });
  });
}

Status Autotuner::configure(CpuOp& target, const Op& op, const TensorInfo& input,
                            TensorInfo& output, Seconds budget) {
  return to_status([&] {
    const Problem problem = make_problem(op, input, output);
    state_->tuned(
        on_cluster(cpu_device_id(), cluster_name(allowed_cores(), "/sys")), problem.config_id,
        source_hash(*problem.def, "cpu"), budget,
        [&](const LaunchConfig& config) {
          return target.configure(op, input, output, &config).ok();
        },
        [&](const auto& use) { use(*make_cpu_workload(problem, {})); });
  });
}

Status Autotuner::save() {
  return to_status([&] { state_->save(); });
}

Status tune_kernel(const std::string& path, cl_command_queue queue, cl_kernel kernel,
                   const std::string& config_id, const std::vector<size_t>& global,
                   const std::vector<cl_mem>& written, const KernelTuning& tuning) {
  return to_status([&] {
    if (config_id.empty()) reject("the config_id is empty");
    check_writable(path);
    const ClDevice& device = device_of(queue);
    KernelLimits limits = kernel_limits(kernel, device);
    if (tuning.max_group_size > 0)
      limits.max_group_size = std::min(limits.max_group_size, tuning.max_group_size);
    const BuiltKernel built(kernel, device);
    AutotuneState state;
    state.open(path);
    state.tuned(
        device.id, config_id, program_hash(built), tuning.budget,
        [&](const LaunchConfig& config) {
          return (config.lws || tuning.max_group_size == 0) &&
                 range_objection(make_range(global, config.lws, tuning.bounds_checked), limits)
                     .empty();
        },
        [&](const auto& use) {
          if (!tuning.lists_all_written)
            require_all_written(kernel, built, std::set(written.begin(), written.end()).size());
          check_cl(cl().Finish(queue), "clFinish");
          ClRunner runner(cl_query<cl_context>("clGetCommandQueueInfo", cl().GetCommandQueueInfo,
                                               queue, CL_QUEUE_CONTEXT),
                          device.handle, {});
          with_bound_kernel({kernel, global, written, tuning}, runner, use);
        },
        describe_bound_kernel(config_id, built.name(), global, tuning.max_group_size,
                              built.options(), built.program().fingerprint()));
    state.save();
  });
}

}  // namespace lwstune
