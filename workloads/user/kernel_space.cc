#include "workloads/user/kernel_space.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "lwstune/lookup.h"
#include "workloads/user/elements.h"
#include "workloads/user/local_sizes.h"
#include "workloads/user/signature.h"

namespace lwstune::internal {
namespace {

// Each must be built just to learn its local size.
constexpr size_t kMostBuildsToList = 256;

bool uses_local_size(const Expression& expression) {
  return std::ranges::any_of(kLocalSizeNames,
                             [&](const char* name) { return expression.uses(name); });
}

// Empty if one of them is not positive.
std::vector<size_t> sizes_of(const std::vector<Expression>& expressions, const Params& values) {
  std::vector<size_t> sizes;
  for (const Expression& expression : expressions) {
    const int64_t size = expression(values);
    if (size < 1) return {};
    sizes.push_back(size);
  }
  return sizes;
}

std::optional<LocalSize> fixed_local_size(const KernelProgram& program, const Params& values) {
  const std::vector<size_t> sizes = sizes_of(program.local, values);
  if (sizes.empty()) return std::nullopt;
  LocalSize lws{1, 1, 1};
  std::ranges::copy(sizes, lws.begin());
  return lws;
}

std::vector<std::byte> scalar_bytes(const KernelArg& arg, const Params& values) {
  const size_t size = element_size(arg.type);
  // A vector of 3 takes the room of 4.
  std::vector<std::byte> bytes(size * (arg.values.size() == 3 ? 4 : arg.values.size()));
  for (size_t i = 0; i < arg.values.size(); ++i) {
    const auto& [number, expression] = arg.values[i];
    const long double value = expression ? static_cast<long double>((*expression)(values)) : number;
    check_fits(value, arg.type);
    store_element(value, arg.type, &bytes[i * size]);
  }
  return bytes;
}

}  // namespace

KernelSpace::KernelSpace(KernelDescription description, ClRunner& runner)
    : case_(std::move(description)), runner_(runner) {
  const std::vector<Params> settings = allowed_settings();
  if (settings.empty()) reject("field 'constraints': no combination of the parameters meets them");
  const Owned<cl_kernel> baseline = build(case_.program, settings.front());
  argument_names_ = check_signature(baseline.get(), case_.program.kernel, case_.args);
  if (const std::optional<KernelProgram>& reference = case_.reference) {
    in_context("field 'reference'", [&] {
      check_signature(build(*reference, settings.front()).get(), reference->kernel, case_.args);
    });
  }
  list_candidates(settings, kernel_limits(baseline.get(), runner.device()));
  set_arguments(baseline.get(), values_of(candidates_.front()),
                std::vector<cl_mem>(case_.args.size()));
  // A bad expression must show before any tuning, whichever candidate it is bad for.
  for (const LaunchConfig& config : candidates_) {
    const Params values = values_of(config);
    for (size_t i = 0; i < case_.args.size(); ++i) {
      in_context("field 'args': " + argument_names_[i], [&] {
        scalar_bytes(case_.args[i], values);
        if (const auto& count = case_.args[i].local_count) (*count)(values);
      });
    }
  }
}

Params KernelSpace::values_of(const LaunchConfig& config) const {
  Params values = config.params;
  values.insert(case_.sizes.begin(), case_.sizes.end());
  for (size_t i = 0; i < 3; ++i) {
    values[kLocalSizeNames[i]] = config.lws ? static_cast<int64_t>((*config.lws)[i]) : 1;
  }
  return values;
}

bool KernelSpace::meets_constraints(const Params& values, bool with_local_size) const {
  return in_context("field 'constraints'", [&] {
    return std::ranges::all_of(case_.constraints, [&](const Expression& constraint) {
      return uses_local_size(constraint) != with_local_size || constraint(values) != 0;
    });
  });
}

// The driver's choice cannot be known beforehand, so no expression can use it.
bool KernelSpace::needs_local_size() const {
  const auto depends = [](const KernelArg& arg) {
    return (arg.local_count && uses_local_size(*arg.local_count)) ||
           std::ranges::any_of(arg.values, [](const KernelArg::Value& value) {
             return value.expression && uses_local_size(*value.expression);
           });
  };
  return std::ranges::any_of(case_.constraints, uses_local_size) ||
         std::ranges::any_of(case_.program.global, uses_local_size) ||
         std::ranges::any_of(case_.args, depends);
}

KernelSource KernelSpace::source_of(const KernelProgram& program, const Params& params) const {
  return {{program.text, program.options + " " + build_options({"", params})}, program.kernel};
}

Owned<cl_kernel> KernelSpace::build(const KernelProgram& program, const Params& params) const {
  const KernelSource source = source_of(program, params);
  return runner_.programs().create_kernel(source.program, source.name);
}

std::vector<Params> KernelSpace::allowed_settings() const {
  std::vector<Params> settings = all_settings(case_.params);
  std::erase_if(settings, [this](const Params& params) {
    return !meets_constraints(values_of({"", params}), false);
  });
  return settings;
}

std::vector<std::optional<LocalSize>> KernelSpace::free_local_sizes(
    const Params& params, const KernelLimits& limits) const {
  const bool follows = std::ranges::any_of(case_.program.global, uses_local_size);
  // A global size that follows from the local size puts no bound on it.
  std::vector<size_t> global(case_.program.global.size(), 1024);
  if (!follows)
    global = in_context("field 'global'", [&] {
      return sizes_of(case_.program.global, values_of({"", params}));
    });
  const std::vector<LocalSize> legal = local_sizes_for(global, case_.bounds_checked, limits);
  std::vector<std::optional<LocalSize>> sizes(legal.begin(), legal.end());
  if (!needs_local_size()) {
    sizes.emplace(sizes.begin());
    return sizes;
  }
  // The baseline is then a size that people choose by hand.
  std::ranges::stable_sort(sizes, {}, [](const std::optional<LocalSize>& size) {
    const auto [x, y, z] = size.value_or(LocalSize{});
    return std::pair(std::abs(std::log2(static_cast<double>(x * y * z) / 64)),
                     std::max({x, y + 1, z + 1}));
  });
  return sizes;
}

void KernelSpace::list_candidates(const std::vector<Params>& settings,
                                  const KernelLimits& baseline) {
  const KernelProgram& program = case_.program;
  const bool asks_each = baseline.required && program.local.empty();
  if (asks_each && settings.size() > kMostBuildsToList) {
    reject("field 'local': with reqd_work_group_size and more than {} settings, the case needs it",
           kMostBuildsToList);
  }
  // Each build has a limit of its own, which the search learns.
  const KernelLimits device{static_cast<size_t>(runner_.device().limits.max_group_size),
                            baseline.max_item_sizes};
  std::string objection = "a size is not positive, or a constraint on the local size is never met";
  for (const Params& params : settings) {
    std::vector<std::optional<LocalSize>> sizes;
    if (asks_each) {
      // A setting that does not build stays in the list, so that its failure is recorded.
      sizes = {baseline.required};
      if (runner_.build({source_of(program, params)}).front().ok()) {
        sizes = {kernel_limits(build(program, params).get(), runner_.device()).required};
      }
    } else if (program.local.empty()) {
      sizes = free_local_sizes(params, candidates_.empty() ? baseline : device);
    } else if (auto lws = in_context("field 'local'", [&] {
                 return fixed_local_size(program, values_of({"", params}));
               })) {
      sizes = {lws};
    }
    for (const std::optional<LocalSize>& lws : sizes) {
      LaunchConfig config{program.kernel, params, lws};
      const Params values = values_of(config);
      if (!meets_constraints(values, true)) continue;
      const std::vector<size_t> global =
          in_context("field 'global'", [&] { return sizes_of(program.global, values); });
      if (global.empty()) continue;
      const std::string reason =
          range_objection(make_range(global, lws, case_.bounds_checked), device);
      if (reason.empty()) candidates_.push_back(std::move(config));
      if (!reason.empty()) objection = reason;
    }
    if (candidates_.size() > kMaxCandidates) {
      reject(
          "more than the limit of {} candidates; add constraints, which may use LWS_X, LWS_Y and "
          "LWS_Z",
          kMaxCandidates);
    }
  }
  if (candidates_.empty()) reject("fields 'global' and 'local': no launch is legal: {}", objection);
}

void KernelSpace::set_arguments(cl_kernel kernel, const Params& values,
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

KernelSpace::Launch KernelSpace::bind_program(const KernelProgram& program,
                                              const LaunchConfig& config,
                                              const std::vector<cl_mem>& buffers) const {
  const Params values = values_of(config);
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

KernelSpace::Launch KernelSpace::bind(const LaunchConfig& config,
                                      const std::vector<cl_mem>& buffers) const {
  if (std::ranges::find(candidates_, config) == candidates_.end()) fail_no_plan(config);
  return bind_program(case_.program, config, buffers);
}

KernelSpace::Launch KernelSpace::bind_reference(const std::vector<cl_mem>& buffers) const {
  LaunchConfig config = candidates_.front();
  if (!case_.reference) return bind(config, buffers);
  const KernelProgram& reference = *case_.reference;
  const std::optional<LocalSize> required =
      kernel_limits(build(reference, config.params).get(), runner_.device()).required;
  if (!reference.local.empty()) {
    config.lws = fixed_local_size(reference, values_of(config));
  } else if (required || !needs_local_size()) {
    config.lws = required;
  }
  return bind_program(reference, config, buffers);
}

}  // namespace lwstune::internal
