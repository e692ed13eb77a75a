#include "workloads/check/output_check.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "spec/kernel/elements.h"

namespace lwstune::internal::inline workloads {
namespace {

// Shares of a buffer. The first is above a half, which the logarithms of random inputs reach.
constexpr double kRefusedNotFiniteShare = 0.6;
constexpr double kSuspectNotFiniteShare = 0.1;
constexpr double kSuspectUnwrittenShare = 0.25;
// A buffer of fewer zeros may well be flags.
constexpr int64_t kLeastSuspectZeros = 16;
// A race need not show at once, and one output can be insensitive by luck.
constexpr int kRepeats = 2;
// An output that was given is the judge, so the kernel at hand must not excuse its own errors. Its
// inputs then change by this bit, and the effect is scaled down: what is left is how sensitive the
// problem is, and a thousandth of the kernel's own rounding.
constexpr int kBitAboveRounding = 10;

bool exceeds(int64_t part, double share, int64_t whole) {
  return static_cast<double>(part) > share * static_cast<double>(whole);
}

bool perturb_members(const ElementLayout& element, std::span<std::byte> contents, int bit,
                     uint64_t seed) {
  if (element.is_one_number()) return perturb(contents, element.members[0].type, bit, seed);
  bool changed = false;
  for (const Member& member : element.members) {
    std::vector<std::byte> values = element.gather(member, contents);
    changed = perturb(values, member.type, bit, seed + (member.offset << 16)) || changed;
    element.scatter(member, values, contents);
  }
  return changed;
}

}  // namespace

bool OutputCheck::Verdict::looks_like_rounding() const {
  constexpr double kShareOfElement = 1e-3;
  const auto [index, actual, expected] = mismatch.worst;
  return part != nullptr && is_floating(part->member.type) &&
         std::abs(actual - expected) < kShareOfElement * std::abs(expected);
}

void OutputCheck::add(size_t buffer, ComparedBuffer::Rule rule, std::vector<std::byte> values) {
  outputs_.emplace_back(buffers_, buffer, std::move(rule), std::move(values));
}

bool OutputCheck::any_written() {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const bool counts = outputs_.empty()
                            ? buffers_[i].written
                            : std::ranges::count(outputs_, i, &ComparedBuffer::index) > 0;
    if (counts && buffers_.has_changed(i)) return true;
  }
  return false;
}

bool OutputCheck::needs_reference() const {
  return std::ranges::any_of(outputs_, &ComparedBuffer::is_learned);
}

bool OutputCheck::leaves_elements_unwritten() const {
  return std::ranges::any_of(outputs_, [](const ComparedBuffer& output) {
    return output.comparison() == Comparison::kEach &&
           std::ranges::any_of(output.parts(), [](const ComparedMember& part) {
             return part.expected.unwritten() > 0;
           });
  });
}

std::vector<std::string> OutputCheck::learn(Reference reference) {
  reference_ = std::move(reference);
  buffers_.run(reference_.launch);
  if (const Trial stray = buffers_.stray_writes(); !stray.ok())
    fail(StatusCode::kWrongOutput, "{} {}", reference_.name, stray.reason());
  if (!any_written()) {
    fail(StatusCode::kWrongOutput,
         "{} writes nothing, or only NaN, so no candidate can be checked; a buffer that it also "
         "reads must be inout",
         reference_.name);
  }
  for (ComparedBuffer& output : outputs_) {
    if (output.is_learned()) output.learn(reference_.name);
  }
  learned_hash_ = hash_text(digest(true));
  if (std::ranges::any_of(outputs_, &ComparedBuffer::may_be_partly_unwritten))
    buffers_.run_again(reference_.launch, {.fill = kSecondPoison});
  for (ComparedBuffer& output : outputs_) {
    if (output.may_be_partly_unwritten()) output.find_unwritten();
  }
  std::vector<std::string> warnings = review();
  require_repeatable();
  return warnings;
}

// An output that proves nothing is a warning if another proves something.
std::vector<std::string> OutputCheck::review() const {
  bool has_input = false;
  for (size_t i = 0; i < buffers_.size(); ++i) has_input = has_input || !buffers_[i].written;
  std::vector<std::string> warnings;
  std::string refusal;
  bool proves_something = false;
  for (const ComparedBuffer& output : outputs_) {
    proves_something = proves_something || !output.is_learned();
    if (!output.is_learned()) continue;
    const size_t index = output.index();
    const std::string& name = buffers_[index].name;
    int64_t elements = 0;
    int64_t unwritten = 0;
    ExpectedOutput::Census census;
    for (const ComparedMember& part : output.parts()) {
      elements += part.expected.elements();
      unwritten += part.expected.unwritten();
      part.expected.add_to(census);
    }
    if (output.comparison() == Comparison::kEach &&
        exceeds(unwritten, kSuspectUnwrittenShare, elements)) {
      warnings.push_back(
          fmt::format("{} leaves {} of the {} elements of {} unwritten; check 'global' and 'count'",
                      reference_.name, unwritten, elements, name));
    }
    const auto [written, not_finite, infinite, zeros, kept] = census;
    std::string finding;
    bool is_useless = false;
    if (exceeds(not_finite, kSuspectNotFiniteShare, written)) {
      finding = fmt::format("{} of the {} elements that {} writes to {} are NaN or infinite",
                            not_finite, written, reference_.name, name);
      const bool is_meant =
          reference_.may_mean_infinity && (not_finite < written || kept > 0 || !has_input);
      is_useless = exceeds(not_finite - (is_meant ? infinite : 0), kRefusedNotFiniteShare, written);
    } else if (written > 0 && zeros == written && kept == 0 &&
               (has_input || buffers_[index].read)) {
      finding = fmt::format("{} writes only zeros to {}", reference_.name, name);
      // Without an input, it may be there to clear the buffer.
      is_useless = has_input;
    }
    proves_something = proves_something || (written > 0 && !is_useless);
    if (is_useless && refusal.empty()) refusal = finding;
    if (!finding.empty() && (not_finite > 0 || zeros >= kLeastSuspectZeros))
      warnings.push_back(finding + ", so a wrong candidate could pass there");
  }
  if (!proves_something && !refusal.empty()) {
    fail(StatusCode::kWrongOutput,
         "{}, so no candidate can be checked; give other inputs with 'init', check the scalars, or "
         "give 'expected'",
         refusal);
  }
  return warnings;
}

void OutputCheck::require_repeatable() {
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    Verdict again = run_and_compare(reference_.launch);
    // Each turn settles one part.
    for (; again.trial.fault == Fault::kWrong && again.mismatch.may_be_rounding; again = compare())
      again.part->expected.allow_error(again.mismatch.largest_error);
    if (!again.trial.ok()) {
      fail(StatusCode::kWrongOutput,
           "{} does not reproduce its own output ({}); if it adds in any order, give a tolerance",
           reference_.name, again.trial.reason());
    }
  }
}

OutputCheck::Verdict OutputCheck::compare() {
  Verdict verdict;
  for (ComparedBuffer& output : outputs_) {
    const std::vector<Mismatch> mismatches = output.compare();
    for (size_t i = 0; i < mismatches.size(); ++i) {
      const Mismatch& mismatch = mismatches[i];
      if (mismatch.count == 0) continue;
      ComparedMember& part = output.parts()[i];
      const bool writes_more =
          output.comparison() == Comparison::kEach && mismatch.newly_written == mismatch.count;
      if (verdict.trial.ok() || !writes_more) {
        verdict = {{Fault::kWrong, output.describe(part, mismatch)},
                   output.index(),
                   &part,
                   mismatch,
                   writes_more};
      }
      if (!writes_more) return verdict;
    }
  }
  return verdict;
}

OutputCheck::Verdict OutputCheck::run_and_compare(const BufferLaunch& launch) {
  const double ns = buffers_.run(launch);
  if (Trial stray = buffers_.stray_writes(); !stray.ok()) return {std::move(stray)};
  Verdict verdict = compare();
  if ((!verdict.trial.ok() || outputs_.empty()) && !any_written()) return {{Fault::kNoOutput}};
  if (!verdict.trial.ok()) return verdict;
  for (ComparedBuffer& output : outputs_) {
    if (output.lacks_update()) return {{Fault::kNoOutput, "to " + buffers_[output.index()].name}};
  }
  return {{.ns = ns}};
}

// Outputs that are small because their terms cancel are as inexact as those terms. That shows in
// how far they move when the inputs change a little.
void OutputCheck::measure_rounding(const BufferLaunch& launch, bool of_learned) {
  std::vector<ComparedBuffer*> measured;
  for (ComparedBuffer& output : outputs_) {
    if (output.is_learned() == of_learned) measured.push_back(&output);
  }
  if (measured.empty()) return;
  const int bit = of_learned ? 0 : kBitAboveRounding;
  buffers_.run(launch);
  std::map<size_t, std::vector<Summary>> plain;
  for (ComparedBuffer* output : measured) plain[output->index()] = output->observe();
  bool is_perturbed = false;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    std::map<size_t, std::vector<std::byte>> before;
    buffers_.run(launch, [&](size_t index, std::span<std::byte> contents) {
      const BufferSet::Buffer& buffer = buffers_[index];
      if (!buffer.read) return;
      is_perturbed =
          perturb_members(buffer.element, contents, bit, index * kRepeats + repeat) || is_perturbed;
      if (buffer.written) before[index].assign(contents.begin(), contents.end());
    });
    for (ComparedBuffer* output : measured) {
      const std::vector<Summary> moved = output->observe();
      for (size_t i = 0; i < moved.size(); ++i) {
        ComparedMember& part = output->parts()[i];
        part.expected.allow_rounding_between(plain[output->index()][i].values, moved[i].values,
                                             output->values_in(before[output->index()], part),
                                             1 << bit);
      }
    }
  }
  for (ComparedBuffer* output : measured) {
    for (ComparedMember& part : output->parts()) {
      if (!is_perturbed) part.expected.allow_usual_rounding();
    }
  }
}

// It is measured once for all candidates. Where all outputs were given, that is on the first kernel
// that turns out right, which is usually the baseline.
OutputCheck::Verdict OutputCheck::compare_allowing_rounding(const BufferLaunch& launch,
                                                            const std::function<Verdict()>& run) {
  Verdict verdict = run();
  if (verdict.trial.fault != Fault::kWrong || !verdict.mismatch.may_be_rounding || knows_rounding_)
    return verdict;
  const bool has_reference = needs_reference();
  for (const bool of_learned : {true, false})
    measure_rounding(has_reference ? reference_.launch : launch, of_learned);
  buffers_.reset(launch);
  verdict = run();
  knows_rounding_ = has_reference || verdict.trial.ok();
  for (ComparedBuffer& output : outputs_) {
    for (ComparedMember& part : output.parts()) {
      if (!knows_rounding_) part.expected.forget_rounding();
    }
  }
  return verdict;
}

OutputCheck::Verdict OutputCheck::check(const BufferLaunch& launch) {
  return compare_allowing_rounding(launch, [&] { return run_and_compare(launch); });
}

Trial OutputCheck::check_between_fences(const BufferLaunch& launch) {
  // Nothing is written by a function that is known to need aligned buffers.
  const Verdict verdict = compare_allowing_rounding(launch, [&] {
    return buffers_.run_between_fences(launch) && any_written() ? compare() : Verdict{};
  });
  if (verdict.trial.ok() || verdict.looks_like_rounding()) return {};
  return {Fault::kWrong, "with buffers that are not aligned, " + verdict.trial.detail};
}

std::string OutputCheck::digest(bool only_learned) {
  std::string hashes;
  for (const ComparedBuffer& output : outputs_) {
    if (only_learned && !output.is_learned()) continue;
    buffers_.read(output.index(), [&](Bytes piece, int64_t /*offset*/) {
      hashes += hash_text({reinterpret_cast<const char*>(piece.data()), piece.size()});
    });
  }
  return hashes;
}

// Comparing within a tolerance takes many times as long as hashing.
OutputCheck::Verdict OutputCheck::compare_unless_seen() {
  std::string seen = digest();
  if (seen == right_digest_) return {};
  Verdict verdict = compare();
  if (verdict.trial.ok()) right_digest_ = std::move(seen);
  return verdict;
}

OutputCheck::Verdict OutputCheck::check_again(const BufferLaunch& launch,
                                              const Background& background) {
  return compare_allowing_rounding(launch, [&] {
    const double ns = buffers_.run_again(launch, background);
    Verdict verdict = compare_unless_seen();
    verdict.trial.ns = ns;
    return verdict;
  });
}

OutputCheck::Verdict OutputCheck::check_burst(const BufferLaunch& launch, int launches) {
  return compare_allowing_rounding(launch, [&] {
    Verdict verdict;
    buffers_.run_burst(launch, launches, [&] {
      verdict = compare_unless_seen();
      return verdict.trial.ok();
    });
    return verdict;
  });
}

}  // namespace lwstune::internal::inline workloads
