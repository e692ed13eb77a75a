#include "workloads/user/kernel_binder.h"

#include <algorithm>

#include "lwstune/lookup.h"
#include "workloads/listed_space.h"
#include "workloads/user/launch_rules.h"
#include "workloads/user/signature.h"

namespace lwstune::internal {
namespace {

// Where the first setting cannot run, this many are tried in their order, and then random ones: the
// fault may lie in the parameter that changes last.
constexpr size_t kNextSettings = 4;
constexpr size_t kRandomSettings = 24;

// One candidate for each, and none with the parameters of `first`.
std::vector<LaunchConfig> other_settings(const KernelSpace& space, const LaunchConfig& first) {
  std::vector<LaunchConfig> settings;
  const auto add = [&](const Point& point) {
    LaunchConfig config = space.config_of(point);
    if (config.params != first.params &&
        std::ranges::count(settings, config.params, &LaunchConfig::params) == 0)
      settings.push_back(std::move(config));
    return settings.size() < kNextSettings;
  };
  space.for_each(add);
  std::mt19937_64 random(0);  // NOLINT(cert-msc51-cpp): every run must have the same baseline
  for (const Point& point : space.sample(kRandomSettings, random)) {
    Point left_to_driver = point;
    std::fill(left_to_driver.end() - 3, left_to_driver.end(), 0);
    add(space.contains(left_to_driver) ? left_to_driver : point);
  }
  return settings;
}

}  // namespace

KernelBinder::KernelBinder(KernelDescription description, ClRunner& runner)
    : case_(std::move(description)), runner_(runner) {
  built_ = first_that_builds();
  const Owned<cl_kernel> kernel = build(case_.program, built_);
  argument_names_ = check_signature(kernel.get(), case_.program.kernel, case_.args);
  if (const std::optional<KernelProgram>& reference = case_.reference) {
    in_context("field 'reference'", [&] {
      check_signature(build(*reference, built_).get(), reference->kernel, case_.args);
    });
  }
  first_limits_ = kernel_limits(kernel.get(), runner.device());
  KernelSpace::Options options = space_options();
  // Each setting must then be built just to learn its local size.
  constexpr double kMostBuildsToList = 256;
  if (options.required_size &&
      KernelSpace(case_, {.ignores_launch = true}).size().candidates > kMostBuildsToList) {
    reject("field 'local': with reqd_work_group_size and more than {} settings, the case needs it",
           kMostBuildsToList);
  }
  options.largest_free_group = first_limits_.max_group_size;
  const KernelSpace space(case_, std::move(options));
  baseline_ = space.first();
  set_arguments(kernel.get(), values_of(case_, baseline_), std::vector<cl_mem>(case_.args.size()));
  choose_baseline(space);
}

// If none does, the failure is the first's.
Params KernelBinder::first_that_builds() const {
  const KernelSpace settings(case_, {.ignores_launch = true});
  const LaunchConfig first = settings.first();
  const Status status = to_status([&] { build(case_.program, first.params); });
  if (status.code() == StatusCode::kBuildFailed) {
    for (const LaunchConfig& other : other_settings(settings, first)) {
      if (runner_.build(source_of(other.params)).ok()) return other.params;
    }
  }
  require(status);
  return first.params;
}

// If none can run, the first stays, so that its failure is reported.
void KernelBinder::choose_baseline(const KernelSpace& space) {
  const auto status_of = [this](const LaunchConfig& config) {
    return to_status([&] { bind(config, std::vector<cl_mem>(case_.args.size())); });
  };
  const Status first = status_of(baseline_);
  if (first.ok() && case_.skipped_baselines == 0) return;
  size_t usable = first.ok() ? 1 : 0;
  for (const LaunchConfig& other : other_settings(space, baseline_)) {
    if (!status_of(other).ok() || usable++ < case_.skipped_baselines) continue;
    why_not_first_ = fmt::format("the first setting ({}) cannot run, so the baseline is {}: {}",
                                 to_string(baseline_), to_string(other),
                                 first.ok() ? case_.why_skipped : first.message());
    baseline_ = other;
    return;
  }
  if (case_.skipped_baselines > 0) reject("no other setting can run");
}

std::vector<std::string> KernelBinder::check_typedefs() const {
  std::vector<std::string> warnings =
      internal::check_typedefs(runner_, source_of(built_), case_.args);
  if (const std::optional<KernelProgram>& reference = case_.reference) {
    in_context("field 'reference'", [&] {
      std::ranges::move(
          internal::check_typedefs(runner_, source_of(*reference, built_), case_.args),
          std::back_inserter(warnings));
    });
  }
  return warnings;
}

KernelSpace::Options KernelBinder::space_options() const {
  // Each build has a limit of its own, which the search learns.
  KernelSpace::Options options{
      .device = {static_cast<size_t>(runner_.device().limits.max_group_size),
                 first_limits_.max_item_sizes},
      .argument_names = argument_names_};
  if (!first_limits_.required || !case_.program.local.empty()) return options;
  options.required_size = [this](const Params& params) {
    // A setting that does not build stays a candidate, so that its failure is recorded.
    if (!runner_.build(source_of(params)).ok()) return first_limits_.required;
    return kernel_limits(build(case_.program, params).get(), runner_.device()).required;
  };
  return options;
}

SpacePtr KernelBinder::space() const {
  KernelSpace::Options options = space_options();
  options.baseline = baseline_;
  const auto space = std::make_shared<KernelSpace>(case_, options);
  if (!options.required_size) return space;
  // Only this process can ask the compiler.
  std::vector<LaunchConfig> candidates{baseline_};
  space->for_each([&](const Point& point) {
    candidates.push_back(space->config_of(point));
    return true;
  });
  return std::make_shared<ListedSpace>(candidates);
}

KernelSource KernelBinder::source_of(const KernelProgram& program, const Params& params) const {
  return {{program.text, program.options + " " + build_options({"", params}), program.build_folder},
          program.kernel};
}

Owned<cl_kernel> KernelBinder::build(const KernelProgram& program, const Params& params) const {
  const KernelSource source = source_of(program, params);
  return runner_.programs().create_kernel(source.program, source.name);
}

void KernelBinder::set_arguments(cl_kernel kernel, const Params& values,
                                 const std::vector<cl_mem>& buffers) const {
  for (cl_uint i = 0; i < case_.args.size(); ++i) {
    const KernelArg& arg = case_.args[i];
    in_context(fmt::format("field 'args': {}", argument_names_[i]), [&] {
      if (arg.is_buffer()) return set_argument(kernel, i, buffers[i]);
      if (const std::optional<Expression>& count = arg.local_count) {
        if ((*count)(values) < 1) reject("its count, '{}', is not positive", count->text());
        return check_cl(
            cl().SetKernelArg(kernel, i, (*count)(values)*element_size(arg.type), nullptr),
            "clSetKernelArg");
      }
      const std::vector<std::byte> bytes = scalar_bytes(arg, values);
      const cl_int code = cl().SetKernelArg(kernel, i, bytes.size(), bytes.data());
      if (code == CL_INVALID_ARG_SIZE)
        reject("the kernel does not take {} bytes here", bytes.size());
      check_cl(code, "clSetKernelArg");
    });
  }
}

KernelBinder::Launch KernelBinder::bind_program(const KernelProgram& program,
                                                const LaunchConfig& config,
                                                const std::vector<cl_mem>& buffers) const {
  const Params values = values_of(case_, config);
  Launch launch{build(program, config.params),
                make_range(sizes_of(program.global, values), config.lws, case_.bounds_checked)};
  require_legal(launch.range, kernel_limits(launch.kernel.get(), runner_.device()));
  set_arguments(launch.kernel.get(), values, buffers);
  const auto local_bytes =
      cl_query<int64_t>("clGetKernelWorkGroupInfo", cl().GetKernelWorkGroupInfo,
                        launch.kernel.get(), runner_.device().handle, CL_KERNEL_LOCAL_MEM_SIZE);
  if (local_bytes > runner_.device().limits.local_bytes) {
    fail(StatusCode::kIllegalLaunch, "it needs {} bytes of local memory, more than the device has",
         local_bytes);
  }
  return launch;
}

KernelBinder::Launch KernelBinder::bind(const LaunchConfig& config,
                                        const std::vector<cl_mem>& buffers) const {
  if (!is_candidate(case_, config)) fail_no_plan(config);
  return bind_program(case_.program, config, buffers);
}

KernelBinder::Launch KernelBinder::bind_reference(const std::vector<cl_mem>& buffers) const {
  LaunchConfig config = baseline_;
  if (!case_.reference) return bind(config, buffers);
  const KernelProgram& reference = *case_.reference;
  const std::optional<LocalSize> required =
      kernel_limits(build(reference, config.params).get(), runner_.device()).required;
  if (!reference.local.empty()) {
    config.lws = fixed_local_size(reference, values_of(case_, config));
  } else if (required || !needs_local_size(case_)) {
    config.lws = required;
  }
  return bind_program(reference, config, buffers);
}

}  // namespace lwstune::internal
