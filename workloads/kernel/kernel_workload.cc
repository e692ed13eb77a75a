#include "workloads/kernel/kernel_workload.h"

#include <cmath>

#include "backends/host/host_memory.h"
#include "spec/kernel/elements.h"
#include "workloads/check/baseline_votes.h"
#include "workloads/check/stress_test.h"
#include "workloads/kernel/kernel_binder.h"
#include "workloads/kernel/successor.h"

namespace lwstune::internal::inline workloads {
namespace {

// A search checks only the candidates that could win, and a wrong baseline is often the fastest. So
// this many settings are checked anyway, or the larger number while there is reason for doubt.
constexpr size_t kSettingsToConfirm = 8;
constexpr size_t kSettingsInDoubt = 32;
constexpr int64_t kClearLead = 4;

struct MemoryNeeds {
  std::vector<int64_t> buffers;
  int64_t host_bytes = 0;
};

MemoryNeeds memory_for(const KernelDescription& description,
                       const std::function<bool(size_t slot)>& is_used) {
  MemoryNeeds needs;
  for (size_t slot = 0; slot < description.buffers.size(); ++slot) {
    const KernelBuffer& buffer = description.buffers[slot];
    if (!is_used(slot)) continue;
    needs.buffers.push_back(buffer.bytes + 2 * kGuardBytes);
    if (buffer.is_restored() && !buffer.is_poisoned()) needs.buffers.push_back(buffer.bytes);
    needs.host_bytes += buffer.bytes * (buffer.role == KernelBuffer::Role::kInOut ? 4 : 2);
  }
  return needs;
}

class KernelWorkload final : public Workload {
 public:
  KernelWorkload(const KernelDescription& description, Target& target, WarnOf warn)
      : backend_(target.backend()),
        warn_([warn = std::move(warn), id = description.config_id](const std::string& text) {
          warn({text, {id}});
        }),
        binder_(description, target),
        buffers_(backend_),
        outputs_(buffers_) {
    make_buffers();
    if (outputs_.needs_reference()) learn_outputs();
    if (!binder_.why_not_first().empty()) warn_(binder_.why_not_first());
  }

  SpeedBound speed_bound() const override { return SpeedBound::kNone; }

  SpacePtr space() override { return binder_.space(); }
  std::vector<LaunchConfig> copies() override {
    return copy_from_ ? backend_.copies() : std::vector<LaunchConfig>{};
  }
  LaunchConfig default_candidate() override { return binder_.baseline(); }

  size_t compilers() const override { return 1; }
  Trial build(const LaunchConfig& config) override {
    Trial trial = as_trial([&] { return binder_.build(config); });
    // The search must not take a program's own size for too large.
    if (const auto& own = binder_.baseline().lws;
        own && trial.largest_group > 0 && binder_.description().variants[0].is_captured)
      trial.largest_group = std::max(trial.largest_group, (*own)[0] * (*own)[1] * (*own)[2]);
    if (trial.ok() && binder_.description().find_variant(config.variant)->tries_large_groups)
      trial.largest_group = 0;
    return trial;
  }

  std::optional<ProgramSource> unbuilt_program(const LaunchConfig& config) override {
    return backend_.unless_built(binder_.program_of(config));
  }

  void release(const LaunchConfig& config) override {
    std::erase_if(launches_, [&](const auto& launch) {
      return setting_of(launch.first) == setting_of(config);
    });
    backend_.unload(binder_.program_of(config));
  }

  Trial time(const LaunchConfig& config, int launches, Clock clock) override {
    if (!is_copy(config) && wants_vote_of(config)) {
      if (Trial trial = check(config); !trial.ok()) return trial;
    }
    return as_trial([&] {
      if (!is_copy(config)) return buffers_.time(bound(config), launches, clock);
      Launch copy = backend_.copy(config, *copy_from_, *copy_to_, copy_bytes_);
      copy.is_queued_ahead = true;
      return backend_.time(copy, launches, clock);
    });
  }

  Trial check(const LaunchConfig& config) override {
    OutputCheck::Verdict verdict;
    ErrorCause cause = ErrorCause::kInputs;
    bool could_be_right = false;
    const Trial trial = as_trial([&] {
      Trial fenced = outputs_.check_between_fences(bound(config));
      verdict = outputs_.check(bound(config));
      if (verdict.trial.ok() && !fenced.ok()) return fenced;
      if (verdict.trial.fault != Fault::kWrong) return verdict.trial;
      could_be_right = votes_ && !is_blank(verdict);
      cause = cause_of_error(outputs_, bound(config), verdict);
      return verdict.trial;
    });
    verdict.trial = trial;
    if (votes_) votes_->count(config, verdict, could_be_right && cause == ErrorCause::kInputs);
    if (verdict.only_writes_more && votes_) {
      fail(StatusCode::kWrongOutput,
           "the baseline ({}) leaves {} elements of {} unwritten that {} writes, from element {}, "
           "so it cannot judge the others; check 'global' and the parameters' names, or give a "
           "'reference'",
           to_string(binder_.baseline()), verdict.mismatch.count, buffers_[verdict.buffer].name,
           to_string(config), verdict.mismatch.first.index);
    }
    if (trial.fault == Fault::kWrong && verdict.part != nullptr)
      verdict.trial.detail += hint_for(verdict);
    // Floats that are added in any order vary too, and that is no race.
    if (trial.fault == Fault::kWrong && cause == ErrorCause::kChance &&
        !verdict.looks_like_rounding())
      verdict.trial.fault = Fault::kUnstable;
    return verdict.trial;
  }

  Trial stress_test(const LaunchConfig& config, double seconds) override {
    return as_trial([&] { return internal::stress_test(outputs_, bound(config), seconds); });
  }

  Trial check_successor(const KernelDescription& later, Target& target,
                        const LaunchConfig& config) override {
    constexpr double kStressSeconds = 0.05;
    const BufferLaunch& baseline = bound(binder_.baseline());
    const KernelBinder binder(later, target);
    const BufferLaunch launch = bind_successor(binder, config, binder_, buffers_, backend_);
    Trial once = as_trial([&] { return outputs_.check(launch).trial; });
    if (!once.ok()) return once;
    Trial stressed =
        as_trial([&] { return internal::stress_test(outputs_, launch, kStressSeconds); });
    // A fault that both have is no change.
    if (stressed.ok() ||
        !as_trial([&] { return internal::stress_test(outputs_, baseline, kStressSeconds); }).ok())
      return {};
    return stressed;
  }

  BaselineReview review() override {
    BaselineReview review = votes_ ? votes_->review() : BaselineReview{};
    review.leaves_output_unwritten = votes_ && outputs_.leaves_elements_unwritten();
    review.output_hash = outputs_.learned_hash();
    review.is_stand_in = binder_.description().skipped_baselines > 0;
    return review;
  }

 private:
  std::string reference_name() const {
    return binder_.description().is_function() ? "the reference function" : "the reference kernel";
  }

  void learn_outputs() {
    const KernelDescription& description = binder_.description();
    const std::string name = description.reference
                                 ? reference_name()
                                 : fmt::format("the baseline ({})", to_string(binder_.baseline()));
    const BufferLaunch reference = in_context(name, [&] { return binder_.bind_reference(); });
    const std::string& text =
        (description.reference ? *description.reference
                               : *description.find_variant(binder_.baseline().variant))
            .program.text;
    const bool names_infinity =
        text.find("INFINITY") != std::string::npos || text.find("HUGE_VAL") != std::string::npos;
    for (const std::string& warning : outputs_.learn({reference, name, names_infinity}))
      warn_(warning);
    // A program's own launch is right by definition.
    if (!description.reference && !description.variants[0].is_captured)
      votes_.emplace(binder_.baseline());
  }

  // Settings that are broken in different ways still agree on zeros, or on NaN.
  bool is_blank(const OutputCheck::Verdict& wrong) {
    const auto is_zero = [](std::byte byte) { return byte == std::byte{0}; };
    return std::isnan(wrong.mismatch.first.actual) ||
           (wrong.mismatch.first.actual == 0 &&
            std::ranges::all_of(buffers_.contents(wrong.buffer), is_zero));
  }

  bool wants_vote_of(const LaunchConfig& config) const {
    if (!votes_ || votes_->has_voted(config)) return false;
    const bool is_in_doubt = outputs_.leaves_elements_unwritten() ||
                             (votes_->has_dissent() && votes_->lead() < kClearLead);
    return votes_->voters() < (is_in_doubt ? kSettingsInDoubt : kSettingsToConfirm);
  }

  std::string hint_for(const OutputCheck::Verdict& verdict) const {
    if (verdict.only_writes_more) return "; " + reference_name() + " leaves them unwritten";
    const Member& member = verdict.part->member;
    if (member.tolerance == 0 && exact_integers_.contains(verdict.buffer) &&
        !is_floating(member.type))
      return "; the case's tolerance is for its floats, but an argument can have its own";
    if (verdict.mismatch.may_be_rounding)
      return "; 'tolerance' is a share of the data's size, so raise it if this is rounding";
    if (member.tolerance == 0 && verdict.looks_like_rounding())
      return "; give a 'tolerance' if this is rounding";
    return "";
  }

  // The copy is only for comparison, so a case is not given up for it.
  void make_copy_buffers(std::vector<int64_t> sizes, int64_t traffic) {
    copy_bytes_ = (traffic + 1) / 2;
    sizes.insert(sizes.end(), 2, copy_bytes_);
    if (!to_status([&] { backend_.require_memory(sizes, 2 * traffic); }).ok()) return;
    copy_from_ = backend_.allocate(copy_bytes_);
    copy_to_ = backend_.allocate(copy_bytes_);
    backend_.start_fill(*copy_from_, std::byte{0x5a}, 0, copy_bytes_);
    backend_.finish();
  }

  void reserve_memory() {
    const KernelDescription& description = binder_.description();
    auto [sizes, host_bytes] =
        memory_for(description, [this](size_t slot) { return binder_.uses_buffer(slot); });
    int64_t traffic = 0;
    for (const KernelArg& arg : description.find_variant(binder_.baseline().variant)->args) {
      if (arg.kind == KernelArg::Kind::kImage) sizes.push_back(arg.buffer.bytes);
      if (arg.buffer.role != KernelBuffer::Role::kScratch)
        traffic += arg.buffer.bytes * (arg.buffer.role == KernelBuffer::Role::kInOut ? 2 : 1);
    }
    backend_.require_memory(sizes, host_bytes);
    if (traffic > 0) make_copy_buffers(sizes, traffic);
  }

  void make_buffers() {
    reserve_memory();
    const KernelDescription& description = binder_.description();
    for (size_t slot = 0; slot < description.buffers.size(); ++slot) {
      const KernelBuffer& buffer = description.buffers[slot];
      const bool is_summed = buffer.check == Comparison::kSum;
      ElementLayout element = buffer.element;
      for (Member& member : element.members) {
        if (is_summed && member.is_poisoned()) member.init = poison_for_sum(member.type);
      }
      buffers_.create({binder_.buffer_name(slot), std::move(element), buffer.is_written(),
                       buffer.is_read(), buffer.is_restored(), is_summed, buffer.is_cold},
                      buffer.seed, binder_.uses_buffer(slot) ? buffer.bytes : 0);
      if (buffer.is_checked()) add_output(slot, buffer);
    }
  }

  void add_output(size_t slot, KernelBuffer buffer) {
    const KernelDescription& description = binder_.description();
    const bool has_spare_room =
        buffer.check == Comparison::kSum && buffer.is_poisoned() && buffer.bytes > 0;
    buffer.element = binder_.members_to_compare(slot);
    for (Member& member : buffer.element.members)
      member.tolerance = description.tolerance_of(buffer, member);
    if (!buffer.tolerance && description.tolerance > 0) exact_integers_.insert(slot);
    outputs_.add(
        slot,
        {buffer.element,
         {.is_of_update = buffer.role == KernelBuffer::Role::kInOut,
          .is_of_steps = buffer.is_normalised,
          .is_of_bits = description.variants[0].is_captured && buffer.check == Comparison::kEach},
         buffer.check,
         has_spare_room},
        buffer.expected.path.empty() ? std::vector<std::byte>{} : read_data(buffer.expected));
  }

  const BufferLaunch& bound(const LaunchConfig& config) {
    const auto found = launches_.find(config);
    if (found != launches_.end()) return found->second;
    return launches_.emplace(config, binder_.bind(config)).first->second;
  }

  Backend& backend_;
  Warn warn_;
  KernelBinder binder_;
  BufferSet buffers_;
  OutputCheck outputs_;
  std::set<size_t> exact_integers_;     // buffers whose integers the case's tolerance may not cover
  std::optional<BaselineVotes> votes_;  // where the baseline is the reference
  std::map<LaunchConfig, BufferLaunch> launches_;
  int64_t copy_bytes_ = 0;
  std::unique_ptr<DeviceMemory> copy_from_;
  std::unique_ptr<DeviceMemory> copy_to_;
};

}  // namespace

void require_room(const KernelDescription& description, const Backend& backend) {
  const MemoryNeeds needs = memory_for(description, [](size_t) { return true; });
  backend.require_memory(needs.buffers, needs.host_bytes);
  int64_t least = INT64_MAX;
  for (const KernelVariant& variant : description.variants) {
    // An argument that follows the candidate may be small for some.
    const ParseContext on_sizes = context_of(variant.sizes, {});
    int64_t most = 0;
    for (const KernelStage& stage : variant.stages) {
      int64_t bytes = 0;
      for (const size_t place : stage.args) {
        const KernelArg& arg = variant.args[place];
        if (arg.kind == KernelArg::Kind::kLocal && on_sizes.is_fixed(arg.extents.front()))
          bytes += arg.bytes(variant.sizes);
      }
      most = std::max(most, bytes);
    }
    least = std::min(least, most);
  }
  if (const int64_t room = backend.limits().local_bytes; least > room)
    fail(StatusCode::kOutOfMemory, "it needs {} bytes of local memory, and there are {}", least,
         room);
}

std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description, Target& target,
                                               const WarnOf& warn) {
  return std::make_unique<KernelWorkload>(description, target, warn);
}

}  // namespace lwstune::internal::inline workloads
