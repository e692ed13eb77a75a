#include "workloads/user/kernel_workload.h"

#include <numeric>

#include "workloads/user/buffer_set.h"
#include "workloads/user/elements.h"
#include "workloads/user/kernel_binder.h"

namespace lwstune::internal {
namespace {

class KernelWorkload final : public Workload {
 public:
  KernelWorkload(const KernelDescription& description, ClRunner& runner)
      : runner_(runner), binder_(description, runner), buffers_(runner, description.tolerance) {
    make_buffers();
    if (!buffers_.lacks_expected()) return;
    const std::string who = description.reference
                                ? "the reference kernel"
                                : fmt::format("the baseline ({})", to_string(default_candidate()));
    const KernelBinder::Launch reference =
        in_context(who, [&] { return binder_.bind_reference(handles_); });
    buffers_.learn_expected(launch_of(reference), who);
  }

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }

  SpacePtr space() override { return binder_.space(); }
  std::vector<LaunchConfig> copies() override { return runner_.copies(); }
  LaunchConfig default_candidate() override { return binder_.baseline(); }

  size_t compilers() const override { return 1; }
  Trial build(const LaunchConfig& config) override {
    return runner_.build(binder_.source_of(config.params));
  }

  std::optional<ProgramSource> unbuilt_program(const LaunchConfig& config) override {
    return runner_.unless_built(binder_.source_of(config.params).program);
  }

  void release(const LaunchConfig& config) override {
    std::erase_if(launches_,
                  [&](const auto& launch) { return launch.first.params == config.params; });
    runner_.programs().erase(binder_.source_of(config.params).program);
  }

  Trial time(const LaunchConfig& config, int launches, Clock clock) override {
    return as_trial([&] {
      if (!ClRunner::is_copy(config))
        return buffers_.time(launch_of(bound(config)), launches, clock);
      return runner_.time(runner_.copy(config, copy_from_.get(), copy_to_.get(), copy_bytes_),
                          launches, clock);
    });
  }

  Trial check(const LaunchConfig& config) override {
    return as_trial([&] { return buffers_.check(launch_of(bound(config))); });
  }

 private:
  void make_buffers() {
    const std::vector<KernelArg>& args = binder_.description().args;
    std::vector<int64_t> sizes;
    for (const KernelArg& arg : args) {
      if (arg.is_buffer())
        sizes.insert(sizes.end(), arg.kind == KernelArg::Kind::kInOut ? 2 : 1, arg.bytes);
    }
    const int64_t traffic = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
    copy_bytes_ = (traffic + 1) / 2;
    sizes.insert(sizes.end(), 2, copy_bytes_);
    runner_.require_memory(sizes, 2 * traffic);

    for (size_t i = 0; i < args.size(); ++i) {
      const KernelArg& arg = args[i];
      handles_.push_back(nullptr);
      if (!arg.is_buffer()) continue;
      BufferSet::Buffer buffer{binder_.argument_names()[i], arg.type, arg.is_written(),
                               arg.kind != KernelArg::Kind::kOut,
                               make_contents(arg.init, arg.type, arg.bytes, i)};
      if (!arg.expected.empty()) {
        buffer.expected = make_contents({.kind = Contents::Kind::kFile, .file = arg.expected},
                                        arg.type, arg.bytes, 0);
      }
      handles_.back() = buffers_.create(std::move(buffer));
    }
    buffers_.restore();
    copy_from_ = create_buffer(runner_.programs().context(), copy_bytes_);
    copy_to_ = create_buffer(runner_.programs().context(), copy_bytes_);
    runner_.fill(copy_from_.get(), std::byte{0x5a}, 0, copy_bytes_);
  }

  const KernelBinder::Launch& bound(const LaunchConfig& config) {
    const auto found = launches_.find(config);
    if (found != launches_.end()) return found->second;
    return launches_.emplace(config, binder_.bind(config, handles_)).first->second;
  }

  ClRunner::Launch launch_of(const KernelBinder::Launch& launch) {
    return [this, &launch](cl_event* event) {
      enqueue(runner_.queue(), launch.kernel.get(), launch.range, event);
    };
  }

  ClRunner& runner_;
  KernelBinder binder_;
  BufferSet buffers_;
  std::vector<cl_mem> handles_;
  std::map<LaunchConfig, KernelBinder::Launch> launches_;
  int64_t copy_bytes_ = 0;
  Owned<cl_mem> copy_from_;
  Owned<cl_mem> copy_to_;
};

}  // namespace

std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description,
                                               ClRunner& runner) {
  return std::make_unique<KernelWorkload>(description, runner);
}

}  // namespace lwstune::internal
