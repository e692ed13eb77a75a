#include "lwstune/kernel_cache.h"

#include "backends/opencl/context.h"
#include "backends/opencl/enqueue.h"
#include "base/error.h"
#include "base/text.h"
#include "runtime/database/lookup_access.h"
#include "runtime/launch/kernel_cache_state.h"

namespace lwstune {
namespace internal::inline runtime {
namespace {

SourceView view_of(const Source& source) {
  SourceView view{{source.texts.begin(), source.texts.end()},
                  {source.paths.begin(), source.paths.end()},
                  {},
                  {source.include.begin(), source.include.end()}};
  for (const auto& [name, text] : source.headers)
    view.headers.insert(view.headers.end(), {name, text});
  return view;
}

}  // namespace

FamilyLauncher& KernelCacheState::launcher_for(std::string_view name, const SourceView& source) {
  const std::lock_guard lock(mutex_);
  for (auto [one, end] = launchers_.equal_range(name); one != end; ++one) {
    if (one->second.first.equals(source)) return *one->second.second;
  }
  GivenSources<std::string> own = source.as<std::string>();
  auto launcher = std::make_unique<FamilyLauncher>(database_, name, SourceBundle(own),
                                                   ContextAccess::programs(context_));
  return *launchers_.emplace(name, std::pair(std::move(own), std::move(launcher)))->second.second;
}

ChosenLaunch KernelCacheState::get(std::string_view name, std::span<const lwstune_value> sizes,
                                   const SourceView& source, KernelLaunch& launch,
                                   cl_kernel* kernels) {
  try {
    if (std::ranges::count(sizes, nullptr, &lwstune_value::name) > 0) reject("a size has no name");
    const ChosenLaunch chosen = launcher_for(name, source).choose(sizes, launch);
    chosen.build->take_kernels(kernels);
    LookupAccess::count(database_, chosen.match);
    return chosen;
  } catch (...) {
    launch.stage_count = 0;
    return in_context(std::string(name), []() -> ChosenLaunch { throw; });
  }
}

void KernelCacheState::build_all(std::string_view name, const SourceView& source) {
  in_context(std::string(name), [&] { launcher_for(name, source).build_all(); });
}

void enqueue_stages(const KernelLaunch& launch, const cl_kernel* kernels, cl_command_queue queue,
                    cl_event* event) {
  if (launch.stage_count == 0) reject("there is no kernel to enqueue");
  if (launch.stage_count > 1 &&
      (cl_query<cl_command_queue_properties>("clGetCommandQueueInfo", cl().GetCommandQueueInfo,
                                             queue, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    reject("its stages must run in turn, so they need an in-order queue");
  for (size_t i = 0; i < launch.stage_count; ++i)
    enqueue(queue, kernels[i], range_in(launch.stages[i]),
            i + 1 == launch.stage_count ? event : nullptr);
}

}  // namespace internal::inline runtime

ReadyKernel& ReadyKernel::operator=(ReadyKernel&& other) noexcept {
  if (this == &other) return *this;
  clear();
  cache_ = std::move(other.cache_);
  build_ = other.build_;
  launch_ = other.launch_;
  kernels_ = other.kernels_;
  match_ = other.match_;
  borrowed_from_ = other.borrowed_from_;
  other.launch_.stage_count = 0;
  other.clear();
  return *this;
}

void ReadyKernel::clear() {
  if (launch_.stage_count > 0) build_->give_back(kernels_.data());
  launch_.stage_count = 0;
  cache_.reset();
  match_ = Match::kDefault;
  borrowed_from_ = nullptr;
}

Status ReadyKernel::set_bytes(size_t stage, std::initializer_list<Bytes> arguments) {
  using namespace internal;
  return to_status([&] {
    if (stage >= launch_.stage_count) reject("there is no stage {}", stage);
    if (const FamilyBuild::Stage& built = build_->stages()[stage];
        arguments.size() != built.arguments)
      reject("{} takes {}, not {}", built.kernel, counted(built.arguments, "argument", "arguments"),
             arguments.size());
    cl_uint index = 0;
    for (const auto& [value, size] : arguments) {
      const cl_int code = cl().SetKernelArg(kernels_[stage], index++, size, value);
      if (code == CL_SUCCESS) continue;
      in_context(fmt::format("argument {} of {}", index - 1, launch_.stages[stage].kernel),
                 [&] { check_cl(code, "clSetKernelArg"); });
    }
  });
}

Status ReadyKernel::enqueue(cl_command_queue queue, cl_event* event) const {
  return internal::to_status(
      [&] { internal::enqueue_stages(launch_, kernels_.data(), queue, event); });
}

KernelCache::KernelCache(const Database& database, const ClContext& context)
    : state_(std::make_shared<internal::KernelCacheState>(database, context)) {}

Status KernelCache::get(std::string_view name, const lwstune_value* sizes, size_t size_count,
                        const Source& source, ReadyKernel& kernel) const {
  kernel.clear();
  return internal::to_status([&] {
    const internal::ChosenLaunch chosen =
        state_->get(name, {sizes, size_count}, internal::view_of(source), kernel.launch_,
                    kernel.kernels_.data());
    kernel.cache_ = state_;
    kernel.build_ = chosen.build;
    kernel.match_ = chosen.match;
    kernel.borrowed_from_ = chosen.borrowed_from;
  });
}

Status KernelCache::build_all(std::string_view name, const Source& source) const {
  return internal::to_status([&] { state_->build_all(name, internal::view_of(source)); });
}

}  // namespace lwstune
