#include "workloads/user/kernel_workload.h"

#include <cmath>

#include "workloads/host_memory.h"
#include "workloads/user/description/elements.h"
#include "workloads/user/kernel_binder.h"
#include "workloads/user/output/baseline_votes.h"

namespace lwstune::internal {
namespace {

// A search checks only the candidates that could win, and a wrong baseline is often the fastest. So
// this many settings are checked anyway until one agrees with it, or this many if it leaves
// elements unwritten.
constexpr size_t kSettingsToConfirm = 5;
constexpr size_t kSettingsToConfirmGaps = 32;
// A share of an element.
constexpr double kLooksLikeRounding = 1e-3;

class KernelWorkload final : public Workload {
 public:
  KernelWorkload(const KernelDescription& description, ClRunner& runner, Warn warn)
      : runner_(runner),
        warn_([warn = std::move(warn), id = description.config_id](const std::string& text) {
          warn(id + ": " + text);
        }),
        binder_(description, runner),
        buffers_(runner),
        outputs_(buffers_) {
    make_buffers();
    if (outputs_.needs_reference()) learn_outputs();
    if (!binder_.why_not_first().empty()) warn_(binder_.why_not_first());
  }

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }

  SpacePtr space() override { return binder_.space(); }
  std::vector<LaunchConfig> copies() override {
    return copy_from_ ? runner_.copies() : std::vector<LaunchConfig>{};
  }
  LaunchConfig default_candidate() override { return binder_.baseline(); }

  size_t compilers() const override { return 1; }
  Trial build(const LaunchConfig& config) override {
    Trial trial = as_trial([&] { return runner_.build(binder_.source_of(config)); });
    // The search must not take a program's own size for too large.
    if (const auto& own = binder_.baseline().lws;
        own && trial.largest_group > 0 && binder_.description().variants[0].is_captured)
      trial.largest_group = std::max(trial.largest_group, (*own)[0] * (*own)[1] * (*own)[2]);
    if (trial.ok() && binder_.description().find_variant(config.variant)->tries_large_groups)
      trial.largest_group = 0;
    return trial;
  }

  std::optional<ProgramSource> unbuilt_program(const LaunchConfig& config) override {
    return runner_.unless_built(binder_.source_of(config).program);
  }

  void release(const LaunchConfig& config) override {
    std::erase_if(launches_, [&](const auto& launch) {
      return launch.first.variant == config.variant && launch.first.params == config.params;
    });
    runner_.programs().erase(binder_.source_of(config).program);
  }

  Trial time(const LaunchConfig& config, int launches, Clock clock) override {
    if (!ClRunner::is_copy(config) && wants_vote_of(config)) {
      if (Trial trial = check(config); !trial.ok()) return trial;
    }
    return as_trial([&] {
      if (!ClRunner::is_copy(config)) return buffers_.time(bound(config), launches, clock);
      return runner_.time(runner_.copy(config, copy_from_.get(), copy_to_.get(), copy_bytes_),
                          launches, clock);
    });
  }

  Trial check(const LaunchConfig& config) override {
    OutputCheck::Verdict verdict;
    const Trial trial = as_trial([&] {
      verdict = outputs_.check(bound(config));
      return verdict.trial;
    });
    verdict.trial = trial;
    if (votes_) votes_->count(config, verdict);
    if (verdict.only_writes_more && votes_) {
      fail(StatusCode::kWrongOutput,
           "the baseline ({}) leaves {} elements of {} unwritten that {} writes, from element {}, "
           "so it cannot judge the others; check 'global' and the parameters' names, or give a "
           "'reference'",
           binder_.label(binder_.baseline()), verdict.mismatch.count, buffers_[verdict.buffer].name,
           binder_.label(config), verdict.mismatch.first.index);
    }
    if (trial.fault == Fault::kWrong) verdict.trial.detail += hint_for(verdict);
    return verdict.trial;
  }

  void review() override {
    const auto label = [this](const LaunchConfig& config) { return binder_.label(config); };
    if (const std::string doubt = votes_ ? votes_->doubt(label) : ""; !doubt.empty()) warn_(doubt);
  }

 private:
  void learn_outputs() {
    const KernelDescription& description = binder_.description();
    const std::string name =
        description.reference ? "the reference kernel"
                              : fmt::format("the baseline ({})", binder_.label(binder_.baseline()));
    const BufferLaunch reference = in_context(name, [&] { return binder_.bind_reference(); });
    const std::string& text =
        (description.reference ? *description.reference
                               : *description.find_variant(binder_.baseline().variant))
            .program.text;
    const bool names_infinity =
        text.find("INFINITY") != std::string::npos || text.find("HUGE_VAL") != std::string::npos;
    for (const std::string& warning : outputs_.learn({reference, name, names_infinity}))
      warn_(warning);
    if (!description.reference) votes_.emplace(binder_.baseline(), description.tolerance);
  }

  bool wants_vote_of(const LaunchConfig& config) const {
    if (!votes_ || votes_->has_voted(config)) return false;
    if (outputs_.leaves_elements_unwritten()) return votes_->voters() < kSettingsToConfirmGaps;
    return !votes_->is_confirmed() && votes_->voters() < kSettingsToConfirm;
  }

  std::string hint_for(const OutputCheck::Verdict& verdict) const {
    if (verdict.only_writes_more) return "; the reference kernel leaves them unwritten";
    if (exact_integers_.contains(verdict.buffer))
      return "; the case's tolerance is for its floats, but an argument can have its own";
    if (verdict.mismatch.may_be_rounding)
      return "; 'tolerance' is a share of the data's size, so raise it if this is rounding";
    const KernelBuffer& buffer = binder_.description().buffers[verdict.buffer];
    const Mismatch::Element& worst = verdict.mismatch.worst;
    if (binder_.description().tolerance_of(buffer) == 0 && is_floating(buffer.type) &&
        std::abs(worst.actual - worst.expected) < kLooksLikeRounding * std::abs(worst.expected))
      return "; give a 'tolerance' if this is rounding";
    return "";
  }

  // The copy is only for comparison, so a case is not given up for it.
  void make_copy_buffers(std::vector<int64_t> sizes, int64_t traffic) {
    copy_bytes_ = (traffic + 1) / 2;
    sizes.insert(sizes.end(), 2, copy_bytes_);
    if (!to_status([&] { runner_.require_memory(sizes, 2 * traffic); }).ok()) return;
    copy_from_ = create_buffer(runner_.programs().context(), copy_bytes_);
    copy_to_ = create_buffer(runner_.programs().context(), copy_bytes_);
    runner_.fill(copy_from_.get(), std::byte{0x5a}, 0, copy_bytes_);
  }

  void reserve_memory() {
    const KernelDescription& description = binder_.description();
    std::vector<int64_t> sizes;
    int64_t host_bytes = 0;
    for (size_t slot = 0; slot < description.buffers.size(); ++slot) {
      const KernelBuffer& buffer = description.buffers[slot];
      if (!binder_.uses_buffer(slot)) continue;
      sizes.push_back(buffer.bytes + 2 * kGuardBytes);
      if (buffer.is_written() && buffer.is_read()) sizes.push_back(buffer.bytes);
      host_bytes += buffer.bytes * (buffer.role == KernelBuffer::Role::kInOut ? 4 : 2);
    }
    int64_t traffic = 0;
    for (const KernelArg& arg : description.find_variant(binder_.baseline().variant)->args) {
      if (arg.kind == KernelArg::Kind::kImage) sizes.push_back(arg.buffer.bytes);
      if (arg.buffer.role != KernelBuffer::Role::kScratch)
        traffic += arg.buffer.bytes * (arg.buffer.role == KernelBuffer::Role::kInOut ? 2 : 1);
    }
    runner_.require_memory(sizes, host_bytes);
    if (traffic > 0) make_copy_buffers(sizes, traffic);
  }

  void make_buffers() {
    reserve_memory();
    const KernelDescription& description = binder_.description();
    for (size_t slot = 0; slot < description.buffers.size(); ++slot) {
      const KernelBuffer& buffer = description.buffers[slot];
      const bool is_poisoned_sum =
          buffer.check == Comparison::kSum && buffer.init.kind == Contents::Kind::kPoison;
      buffers_.create(
          {binder_.buffer_name(slot), buffer.type, buffer.is_written(), buffer.is_read()},
          is_poisoned_sum ? poison_for_sum(buffer.type) : buffer.init, buffer.seed,
          binder_.uses_buffer(slot) ? buffer.bytes : 0);
      if (!buffer.is_checked()) continue;
      const double tolerance = description.tolerance_of(buffer);
      if (!buffer.tolerance && tolerance < description.tolerance) exact_integers_.insert(slot);
      outputs_.add(
          slot,
          {{tolerance, buffer.role == KernelBuffer::Role::kInOut, buffer.is_normalised, 0,
            description.variants[0].is_captured && buffer.check == Comparison::kEach},
           buffer.check,
           is_poisoned_sum && buffer.bytes > 0},
          buffer.expected.path.empty() ? std::vector<std::byte>{} : read_data(buffer.expected));
    }
  }

  const BufferLaunch& bound(const LaunchConfig& config) {
    const auto found = launches_.find(config);
    if (found != launches_.end()) return found->second;
    return launches_.emplace(config, binder_.bind(config)).first->second;
  }

  ClRunner& runner_;
  Warn warn_;
  KernelBinder binder_;
  BufferSet buffers_;
  OutputCheck outputs_;
  std::set<size_t> exact_integers_;     // buffers that the case's tolerance does not cover
  std::optional<BaselineVotes> votes_;  // where the baseline is the reference
  std::map<LaunchConfig, BufferLaunch> launches_;
  int64_t copy_bytes_ = 0;
  Owned<cl_mem> copy_from_;
  Owned<cl_mem> copy_to_;
};

}  // namespace

std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description,
                                               ClRunner& runner, const Warn& warn) {
  return std::make_unique<KernelWorkload>(description, runner, warn);
}

}  // namespace lwstune::internal
