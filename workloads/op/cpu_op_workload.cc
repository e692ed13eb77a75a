#include <cstring>

#include "base/numbers.h"
#include "base/stopwatch.h"
#include "kernels/access.h"
#include "kernels/cpu/threads.h"
#include "lwstune/cpu.h"
#include "workloads/listed_space.h"
#include "workloads/op/op_layout.h"
#include "workloads/op/op_workloads.h"

namespace lwstune::internal::inline workloads {
namespace {

constexpr const char* kMemcpy = "memcpy";

OpLayout cpu_layout(const Problem& problem) {
  return {problem, [](const OpLayout& layout) {
            require_host_memory(layout.in_bytes + layout.out_bytes + layout.checked_bytes);
          }};
}

class CpuOpWorkload final : public Workload {
 public:
  CpuOpWorkload(const Problem& problem, RunnerHooks hooks)
      : hooks_(std::move(hooks)),
        layout_(cpu_layout(problem)),
        space_(problem.def->cpu_space(problem)),
        in_(layout_.in_bytes, HostBuffer::Pages::kOrdinary),
        out_(layout_.out_bytes, HostBuffer::Pages::kOrdinary),
        expected_(layout_.checked_bytes) {
    layout_.fill_input(in_.bytes());
    layout_.fill_expected(in_.data(), expected_.bytes());
    std::memset(out_.data(), 0, layout_.out_bytes);
  }

  SpeedBound speed_bound() const override { return SpeedBound::kCopy; }

  SpacePtr space() override {
    return std::make_shared<ListedSpace>(cpu_candidates(space_, dense_bytes(layout_.problem.out)));
  }

  std::vector<LaunchConfig> copies() override {
    std::vector<LaunchConfig> copies;
    if (layout_.copy_bytes == 0) return copies;
    for (const int64_t threads : thread_counts())
      copies.push_back({kMemcpy, {{"threads", threads}}});
    return copies;
  }

  LaunchConfig default_candidate() override { return space_.front().preferred; }

  size_t compilers() const override { return 0; }

  Trial time(const LaunchConfig& config, int launches, Clock /*clock*/) override {
    return as_trial([&] {
      const std::function<void()> launch = launch_of(config);
      if (hooks_.cold()) evict_caches();
      const WatchedLaunches watched(hooks_, launches);
      const Stopwatch watch;
      for (int i = 0; i < launches; ++i) launch();
      return Trial{.ns = std::max(1.0, watch.seconds() * 1e9 / launches)};
    });
  }

  Trial check(const LaunchConfig& config) override {
    std::memset(out_.data(), static_cast<int>(layout_.poison), layout_.checked_bytes);
    Trial launched = time(config, 1, Clock::kHost);
    if (!launched.ok()) return launched;
    ByteComparison comparison(expected_.bytes(), layout_.poison);
    comparison.add(out_.bytes().first(layout_.checked_bytes));
    return comparison.verdict(launched.ns);
  }

  Trial stress_test(const LaunchConfig& config, double seconds) override {
    return repeat_check([&] { return check(config); }, seconds);
  }

 private:
  std::function<void()> launch_of(const LaunchConfig& config) {
    if (config.variant == kMemcpy && config.params.contains("threads")) {
      return [this, threads = config.params.at("threads")] { copy(threads); };
    }
    auto found = ops_.find(config);
    if (found == ops_.end()) {
      CpuOp op;
      require(op.configure(layout_.problem.op, layout_.problem.in, layout_.problem.out, &config));
      found = ops_.emplace(config, std::move(op)).first;
    }
    return [this, found] { require(found->second.run(in_.data(), out_.data(), pool_)); };
  }

  // On every thread, since each core has caches of its own. Large copies would go round them.
  void evict_caches() {
    const int64_t bytes = 2 * host_cache_bytes();
    if (!evictor_) evictor_.emplace(bytes);
    Access::threads(pool_).for_each_tile(bytes, 256 * kKiB, available_cores(),
                                         [this](int64_t begin, int64_t end) {
                                           for (int64_t at = begin; at < end; at += 32)
                                             evictor_->data()[at] ^= std::byte{1};
                                         });
  }

  // One piece to a thread, since the C library copies large pieces best.
  void copy(int64_t threads) const {
    const int64_t piece = round_up(ceil_div(layout_.copy_bytes, threads), 4 * kKiB);
    Access::threads(pool_).for_each_tile(
        layout_.copy_bytes, piece, threads, [this](int64_t begin, int64_t end) {
          std::memcpy(out_.data() + begin, in_.data() + begin, end - begin);
        });
  }

  RunnerHooks hooks_;
  OpLayout layout_;
  CpuSpace space_;
  HostBuffer in_;
  HostBuffer out_;
  HostBuffer expected_;
  std::optional<HostBuffer> evictor_;
  ThreadPool pool_;
  std::map<LaunchConfig, CpuOp> ops_;
};

}  // namespace

std::unique_ptr<Workload> make_cpu_workload(const Problem& problem, const RunnerHooks& hooks) {
  return std::make_unique<CpuOpWorkload>(problem, hooks);
}

Space::Size check_cpu_problem(const Problem& problem) {
  cpu_layout(problem);
  return ListedSpace(cpu_candidates(problem.def->cpu_space(problem), dense_bytes(problem.out)))
      .size();
}

}  // namespace lwstune::internal::inline workloads
