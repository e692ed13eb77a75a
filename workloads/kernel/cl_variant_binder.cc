#include "workloads/kernel/cl_variant_binder.h"

#include <algorithm>

#include "backends/opencl/runner/cl_image.h"
#include "backends/opencl/runner/image_codes.h"
#include "base/numbers.h"
#include "spec/kernel/launch_rules.h"
#include "spec/kernel/unions.h"
#include "workloads/kernel/element_match.h"
#include "workloads/kernel/signature.h"
#include "workloads/listed_space.h"

namespace lwstune::internal::inline workloads {

struct ClVariantBinder::BoundStage {
  Owned<cl_kernel> kernel;
  NdRange range{};
  KernelLimits limits{};  // as the driver gives them
  std::vector<Owned<cl_sampler>> samplers{};
  int64_t local_bytes = 0;
};

ClVariantBinder::ClVariantBinder(KernelVariant variant, ClRunner& runner)
    : VariantBinder(std::move(variant)), runner_(runner) {
  // Without them it might not compile.
  require_images(first_values(variant_), true);
  built_ = first_that_builds([this](const LaunchConfig& config) { build(config, 0); });
  check_signatures();
  // Each setting must then be built just to learn its local size.
  constexpr double kMostBuildsToList = 256;
  if (space_options().required_size &&
      KernelSpace(variant_, {.ignores_launch = true}).size().candidates > kMostBuildsToList) {
    reject_field("local", "with reqd_work_group_size and more than {} settings, the case needs it",
                 kMostBuildsToList);
  }
  first_ = first_space().first();
  for (size_t i = 0; i < variant_.stages.size(); ++i) {
    // A setting that does not build has no kernel to hold its arguments against.
    const bool is_built = runner_.build(source_of(first_)).ok();
    BoundStage bound{build(is_built ? first_ : built_, i)};
    set_arguments(bound, i, variables_of(variant_, first_));
    if (!is_built) continue;
    variant_.within_stage(
        i, [&] { check_padding(first_, i, kernel_limits(bound.kernel.get(), runner_.device())); });
  }
}

ClVariantBinder::ClVariantBinder(KernelVariant reference, const LaunchConfig& setting,
                                 ClRunner& runner)
    : VariantBinder(std::move(reference)), runner_(runner), is_reference_(true) {
  first_ = built_ = setting_like(setting);
  require_images(variables_of(variant_, first_), true);
  check_signatures();
}

void ClVariantBinder::require_images(const Params& values, bool fixed_only) const {
  for (const KernelArg& arg : variant_.args) {
    if (arg.kind != KernelArg::Kind::kImage || (!fixed_only && arg.buffer.bytes > 0)) continue;
    const ImageShape shape =
        fixed_only && arg.buffer.bytes == 0 ? ImageShape{arg.image} : arg.image_shape(values);
    const std::string objection = image_objection(runner_, shape, arg.buffer.is_written());
    if (!objection.empty())
      fail(fixed_only ? StatusCode::kOutOfMemory : StatusCode::kIllegalLaunch, "{}", objection);
  }
}

void ClVariantBinder::check_signatures() {
  for (size_t i = 0; i < variant_.stages.size(); ++i) {
    variant_.within_stage(i, [&] {
      const Owned<cl_kernel> kernel = build(built_, i);
      const std::vector<ArgDeclaration>& declared =
          declared_.emplace_back(arg_declarations(kernel.get()));
      check_signature(declared, variant_, i);
      if (!variant_.has_stages_field)
        std::ranges::transform(declared, argument_names_.begin(), &ArgDeclaration::label);
      const KernelLimits limits = kernel_limits(kernel.get(), runner_.device());
      if (i == 0) first_limits_ = limits;
      if (i > 0 && limits.required) variant_.stop_searching_local_size(i);
    });
  }
  for (const Parameter& parameter : variant_.params) {
    if (!is_macro(parameter)) built_.params[parameter.name] = parameter.values.front();
  }
}

std::vector<ArgDeclaration> ClVariantBinder::probed_args(size_t stage) const {
  std::vector<ArgDeclaration> args = declared_[stage];
  if (std::ranges::none_of(args, &ArgDeclaration::is_struct_or_typedef)) return args;
  probe_layouts(runner_, source_of(built_, stage).program, args);
  // A union shows only its first member.
  for (ArgDeclaration& arg : args) {
    if (arg.is_struct_or_typedef() && may_contain_union(variant_, arg.type_without_star()))
      arg.layout.members.clear();
  }
  return args;
}

std::vector<Diagnostic> ClVariantBinder::check_typedefs() const {
  std::vector<Diagnostic> warnings;
  for (size_t i = 0; i < variant_.stages.size() && !variant_.is_captured; ++i) {
    variant_.within_stage(i, [&] {
      const std::vector<ArgDeclaration> declared = probed_args(i);
      std::ranges::move(check_signature(declared, variant_, i), std::back_inserter(warnings));
      for (size_t at = 0; at < declared.size(); ++at) {
        const ArgDeclaration& arg = declared[at];
        if (arg.space == 0) {
          warnings.push_back(
              {"the driver does not describe the kernel's arguments, so their types are not "
               "checked"});
          break;
        }
        if (!arg.is_struct_or_typedef() || arg.layout.bytes > 0 ||
            variant_.args[variant_.stages[i].args[at]].kind == KernelArg::Kind::kNull)
          continue;
        warnings.push_back(
            {fmt::format("the compiler does not say what {} stands for, so its type is not checked",
                         arg.type_without_star()),
             path_to_argument(arg.label + " of " + variant_.stages[i].kernel)});
      }
    });
  }
  return warnings;
}

// The last stage that takes it leaves its contents.
std::optional<ElementLayout> ClVariantBinder::members_to_compare(size_t slot) const {
  for (size_t stage = variant_.stages.size(); stage-- > 0 && !variant_.is_captured;) {
    const std::vector<size_t>& places = variant_.stages[stage].args;
    for (size_t i = 0; i < places.size(); ++i) {
      const KernelArg& arg = variant_.args[places[i]];
      if (arg.kind != KernelArg::Kind::kBuffer || arg.slot != slot) continue;
      const ArgDeclaration& declared = declared_[stage][i];
      return internal::members_to_compare(
          declared.is_struct_or_typedef() ? probed_args(stage)[i].layout : declared.layout, arg);
    }
  }
  return std::nullopt;
}

KernelSpace::Options ClVariantBinder::space_options() const {
  // Each build has a limit of its own, which the search learns.
  KernelSpace::Options options{
      .device = {static_cast<size_t>(runner_.device().limits.max_group_size),
                 first_limits_.max_item_sizes},
      .argument_names = argument_names_};
  const KernelStage& first = variant_.stages.front();
  if (!first_limits_.required || !first.local.empty() || first.leaves_local_to_driver)
    return options;
  options.required_size = [this](const LaunchConfig& config) {
    // A setting that does not build stays a candidate, so that its failure is recorded.
    if (!runner_.build(source_of(config)).ok()) return first_limits_.required;
    return kernel_limits(build(config, 0).get(), runner_.device()).required;
  };
  return options;
}

KernelSpace ClVariantBinder::first_space() const {
  KernelSpace::Options options = space_options();
  options.largest_free_group = first_limits_.max_group_size;
  return {variant_, std::move(options)};
}

std::vector<LaunchConfig> ClVariantBinder::fallbacks() const {
  const KernelSpace space = first_space();
  std::vector<LaunchConfig> configs = other_settings(space, first_);
  const LaunchConfig left_to_driver = setting_of(first_);
  if (first_.lws && space.contains(space.point_of(left_to_driver).value_or(Point{})))
    configs.insert(configs.begin(), left_to_driver);
  return configs;
}

SpacePtr ClVariantBinder::space(const LaunchConfig& best_guess) const {
  KernelSpace::Options options = space_options();
  options.baseline = best_guess;
  const auto space = std::make_shared<KernelSpace>(variant_, options);
  if (!options.required_size) return space;
  // Only this process can ask the compiler.
  std::vector<LaunchConfig> candidates;
  const auto add = [&](const LaunchConfig& config) {
    candidates.push_back({config.variant, indices_of(variant_, config), config.lws});
    return true;
  };
  add(best_guess);
  space->for_each([&](const Point& point) { return add(space->config_of(point)); });
  return std::make_shared<ListedSpace>(candidates);
}

KernelSource ClVariantBinder::source_of(const LaunchConfig& config, size_t stage) const {
  const KernelProgram& program = variant_.program;
  return {{program.text,
           fmt::format("{} {} {}", program.own_options, program.options,
                       define_options(variant_, indices_of(variant_, config))),
           program.build_folder},
          variant_.stages[stage].kernel};
}

Owned<cl_kernel> ClVariantBinder::build(const LaunchConfig& config, size_t stage) const {
  const KernelSource source = source_of(config, stage);
  return runner_.programs().create_kernel(source.program, source.name);
}

// All but buffers and images. The local ones count in whole words, since a few bytes would be taken
// for a driver's figure for none.
void ClVariantBinder::set_arguments(BoundStage& bound, size_t stage, const Params& values) const {
  using Kind = KernelArg::Kind;
  cl_kernel kernel = bound.kernel.get();
  const std::vector<size_t>& places = variant_.stages[stage].args;
  for (cl_uint i = 0; i < places.size(); ++i) {
    const KernelArg& arg = variant_.args[places[i]];
    if (arg.has_buffer()) continue;
    in_path(path_to_argument(argument_names_[places[i]]), [&] {
      if (arg.kind == Kind::kNull) return set_argument<cl_mem>(kernel, i, nullptr);
      if (arg.kind == Kind::kLocal) {
        bound.local_bytes += round_up(arg.bytes(values), sizeof(cl_uint));
        return check_cl(cl().SetKernelArg(kernel, i, arg.bytes(values), nullptr), "clSetKernelArg");
      }
      if (arg.kind == Kind::kSampler) {
        bound.samplers.push_back(cl_create(
            "clCreateSampler", cl().CreateSampler, runner_.programs().context(),
            arg.sampler.normalized ? CL_TRUE : CL_FALSE, cl_code_of(arg.sampler.addressing),
            arg.sampler.is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST));
        return set_argument(kernel, i, bound.samplers.back().get());
      }
      const std::vector<std::byte> bytes = arg.value.bytes_for(values);
      const cl_int code = cl().SetKernelArg(kernel, i, bytes.size(), bytes.data());
      if (code == CL_INVALID_ARG_SIZE)
        reject("the kernel does not take {} bytes here", bytes.size());
      check_cl(code, "clSetKernelArg");
    });
  }
}

// A recipe is made without the compiler, so it would lack any padding to a required size.
void ClVariantBinder::check_padding(const LaunchConfig& config, size_t stage,
                                    const KernelLimits& limits) const {
  if (is_reference_ || !limits.required) return;
  if (range_of(variant_, stage, config, limits.required).global ==
      range_of(variant_, stage, config).global)
    return;
  reject_field("local",
               "it is needed, since the global size must be padded to the kernel's "
               "reqd_work_group_size");
}

ClVariantBinder::BoundStage ClVariantBinder::bind_stage(const LaunchConfig& config,
                                                        size_t stage) const {
  BoundStage bound{build(config, stage)};
  bound.limits = kernel_limits(bound.kernel.get(), runner_.device());
  bound.range = range_of(variant_, stage, config, bound.limits.required);
  require_legal(bound.range, with_device_group_limit(bound.limits, runner_.device()));
  check_padding(config, stage, bound.limits);
  // NVIDIA's driver takes larger groups than it reports, and programs rely on that.
  const bool is_programs_own = variant_.is_captured && (!variant_.stages[stage].local.empty() ||
                                                        config.lws == variant_.default_local_size);
  if (const std::string objection = range_objection(bound.range, bound.limits);
      !objection.empty() && !variant_.tries_large_groups && !is_programs_own) {
    fail(StatusCode::kIllegalLaunch,
         "{}; if the driver takes more than it says, set 'large_groups'", objection);
  }
  set_arguments(bound, stage, variables_of(variant_, config));
  // PoCL 6 leaves the arguments out of its figure, and aborts at a launch where they do not fit.
  bound.local_bytes =
      std::max(bound.local_bytes, local_bytes_of(bound.kernel.get(), runner_.device()));
  if (bound.local_bytes > runner_.device().limits.local_bytes) {
    fail(StatusCode::kIllegalLaunch, "it needs {} bytes of local memory, more than the device has",
         bound.local_bytes);
  }
  return bound;
}

BufferLaunch ClVariantBinder::bind(const LaunchConfig& config) const {
  struct Target {
    cl_kernel kernel;
    cl_uint index;
  };
  const Params values = variables_of(variant_, config);
  require_images(values, false);
  BufferLaunch launch;
  launch.launch.is_queued_ahead = true;
  std::vector<Target> targets;  // of each use
  for (size_t i = 0; i < variant_.stages.size(); ++i) {
    const auto stage = std::make_shared<BoundStage>(bind_stage(config, i));
    launch.launch.commands.push_back(
        runner_.command([stage, queue = runner_.queue()](cl_event* event) {
          enqueue_any_group(queue, stage->kernel.get(), stage->range, stage->limits, event);
        }));
    launch.launch.local_bytes = std::max(launch.launch.local_bytes, stage->local_bytes);
    const std::vector<size_t>& places = variant_.stages[i].args;
    for (cl_uint index = 0; index < places.size(); ++index) {
      const KernelArg& arg = variant_.args[places[index]];
      if (!arg.has_buffer()) continue;
      launch.uses.push_back({arg.slot, arg.bytes(values)});
      if (arg.kind == KernelArg::Kind::kImage) launch.uses.back().image = arg.image_shape(values);
      targets.push_back({stage->kernel.get(), index});
    }
  }
  launch.set_handles = [targets](std::span<const DeviceMemory* const> handles) {
    for (size_t i = 0; i < targets.size(); ++i)
      set_argument(targets[i].kernel, targets[i].index, cl_handle_of(*handles[i]));
  };
  return launch;
}

BufferLaunch ClVariantBinder::bind_reference(const std::optional<LocalSize>& wanted) const {
  LaunchConfig config = built_;
  config.lws = wanted;
  const KernelStage& first = variant_.stages.front();
  if (!first.local.empty()) {
    config.lws = fixed_local_size(first, variables_of(variant_, config));
  } else if (first_limits_.required || !needs_local_size(variant_)) {
    config.lws = first_limits_.required;
  } else if (!needs_local_size(variant_, false) &&
             !range_objection(range_of(variant_, 0, config), first_limits_).empty()) {
    // Only the case's constraints speak of it, and the reference's own global size does not fit it.
    config.lws.reset();
  }
  return bind(config);
}

}  // namespace lwstune::internal::inline workloads
