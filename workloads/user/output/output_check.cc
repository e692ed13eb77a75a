#include "workloads/user/output/output_check.h"

#include <algorithm>
#include <cstring>

#include "workloads/user/description/elements.h"

namespace lwstune::internal {
namespace {

// Shares of a buffer. The first is above a half, which the logarithms of random inputs reach.
constexpr double kRefusedNotFiniteShare = 0.6;
constexpr double kSuspectNotFiniteShare = 0.1;
constexpr double kSuspectUnwrittenShare = 0.25;
// A buffer of fewer zeros may well be flags.
constexpr int64_t kLeastSuspectZeros = 16;
// A race need not show at once, and one output can be insensitive by luck.
constexpr int kRepeats = 2;
// Neither the poison nor a guard's byte.
constexpr std::byte kSecondPoison{0x5a};

bool exceeds(int64_t part, double share, int64_t whole) {
  return static_cast<double>(part) > share * static_cast<double>(whole);
}

bool has_poisoned_element(Bytes values, DataType type) {
  const auto size = static_cast<ptrdiff_t>(element_size(type));
  return !std::ranges::search_n(values, size, kPoison).empty();
}

std::string describe(const Mismatch& mismatch, Comparison comparison, int64_t elements) {
  if (comparison == Comparison::kSum) return "the sum is " + mismatch.describe_first();
  return (comparison == Comparison::kSorted ? "once sorted, " : "") + mismatch.describe(elements);
}

bool is_all_poison(Bytes values) {
  return std::ranges::count(values, kPoison) == std::ssize(values);
}

}  // namespace

Contents poison_for_sum(DataType type) {
  if (is_floating(type)) return {Contents::Kind::kPoison};
  // A double holds it exactly.
  constexpr uint64_t kUnlikely = 0x000a5b5c5d5e5f61;
  return {Contents::Kind::kConstant,
          static_cast<double>(kUnlikely & ~uint64_t{0} >> (64 - 8 * element_size(type)))};
}

void OutputCheck::add(size_t buffer, Rule rule, std::vector<std::byte> values) {
  Output& output =
      outputs_.emplace(buffer, Output{.rule = rule, .is_learned = values.empty()}).first->second;
  if (values.empty()) return;
  output.must_change = (rule.comparison != Comparison::kEach ||
                        (rule.tolerance.share > 0 && rule.tolerance.is_of_update)) &&
                       !std::ranges::equal(values, buffers_.initial(buffer));
  expect(buffer, summarise(std::move(values), buffers_[buffer].type, rule.comparison));
}

void OutputCheck::expect(size_t buffer, Summary summary) {
  Output& output = outputs_.at(buffer);
  const bool is_in_place = buffers_[buffer].read && output.rule.comparison == Comparison::kEach;
  Tolerance tolerance = output.rule.tolerance;
  tolerance.is_of_update = tolerance.is_of_update && is_in_place;
  tolerance.least_size = summary.size_of_terms;
  output.expected =
      ExpectedOutput(std::move(summary.values), is_in_place ? buffers_.initial(buffer) : Bytes(),
                     summary.type, tolerance);
}

std::vector<std::byte> OutputCheck::written_part(size_t buffer) {
  std::vector<std::byte> contents = buffers_.contents(buffer);
  const size_t size = element_size(buffers_[buffer].type);
  const Bytes initial = buffers_.initial(buffer);
  while (outputs_.at(buffer).rule.has_spare_room && contents.size() > size &&
         std::ranges::equal(Bytes(contents).last(size), initial.first(size)))
    contents.resize(contents.size() - size);
  return contents;
}

Summary OutputCheck::observe(size_t buffer) {
  return summarise(written_part(buffer), buffers_[buffer].type,
                   outputs_.at(buffer).rule.comparison);
}

bool OutputCheck::any_written() {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const bool counts = outputs_.empty() ? buffers_[i].written : outputs_.contains(i);
    if (counts && buffers_.has_changed(i)) return true;
  }
  return false;
}

bool OutputCheck::needs_reference() const {
  return std::ranges::any_of(outputs_, [](const auto& one) { return one.second.is_learned; });
}

bool OutputCheck::leaves_elements_unwritten() const {
  return std::ranges::any_of(outputs_, [](const auto& one) {
    return one.second.rule.comparison == Comparison::kEach && one.second.expected.unwritten() > 0;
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
  for (auto& [buffer, output] : outputs_) {
    if (!output.is_learned) continue;
    const auto& [tolerance, comparison, has_spare_room] = output.rule;
    if (comparison == Comparison::kSum) require_whole_sum(buffer);
    output.must_change =
        (comparison != Comparison::kEach || (tolerance.share > 0 && tolerance.is_of_update)) &&
        buffers_.has_changed(buffer);
    expect(buffer, observe(buffer));
  }
  find_unwritten();
  std::vector<std::string> warnings = review();
  require_repeatable();
  return warnings;
}

void OutputCheck::require_whole_sum(size_t buffer) {
  const DataType type = buffers_[buffer].type;
  const size_t size = element_size(type);
  const std::vector<std::byte> poison =
      make_contents(poison_for_sum(type), type, element_size(type), 0);
  // A narrow integer may be that number by chance.
  if ((size < 4 && !is_floating(type)) ||
      !std::ranges::equal(buffers_.initial(buffer).first(size), poison))
    return;
  const std::vector<std::byte> terms = written_part(buffer);
  for (size_t at = 0; at < terms.size(); at += size) {
    if (std::memcmp(&terms[at], poison.data(), size) != 0) continue;
    fail(StatusCode::kWrongOutput,
         "{} leaves element {} of {} unwritten, so it has no sum; check 'count', or give 'init': 0",
         reference_.name, at / size, buffers_[buffer].name);
  }
}

// The poison is also a value that a kernel may write, such as -1.
void OutputCheck::find_unwritten() {
  std::vector<size_t> doubtful;
  for (auto& [index, output] : outputs_) {
    const BufferSet::Buffer& buffer = buffers_[index];
    const Bytes initial = buffers_.initial(index);
    if (!output.is_learned || buffer.read || output.rule.comparison == Comparison::kSum ||
        !has_poisoned_element(output.expected.values(), buffer.type) || !is_all_poison(initial))
      continue;
    if (output.rule.comparison == Comparison::kEach) doubtful.push_back(index);
    // Sorted elements have no place to look at again.
    if (output.rule.comparison == Comparison::kSorted)
      output.expected.find_unwritten(initial, initial, initial);
  }
  if (doubtful.empty()) return;
  buffers_.run(reference_.launch, [&](size_t index, std::span<std::byte> contents) {
    if (std::ranges::count(doubtful, index) > 0) std::ranges::fill(contents, kSecondPoison);
  });
  for (const size_t index : doubtful) {
    const Bytes initial = buffers_.initial(index);
    outputs_.at(index).expected.find_unwritten(initial, std::vector(initial.size(), kSecondPoison),
                                               buffers_.contents(index));
  }
}

// An output that proves nothing is a warning if another proves something.
std::vector<std::string> OutputCheck::review() const {
  bool has_input = false;
  for (size_t i = 0; i < buffers_.size(); ++i) has_input = has_input || !buffers_[i].written;
  std::vector<std::string> warnings;
  std::string refusal;
  bool proves_something = false;
  for (const auto& [index, output] : outputs_) {
    proves_something = proves_something || !output.is_learned;
    if (!output.is_learned) continue;
    const std::string& name = buffers_[index].name;
    const ExpectedOutput& expected = output.expected;
    if (output.rule.comparison == Comparison::kEach &&
        exceeds(expected.unwritten(), kSuspectUnwrittenShare, expected.elements())) {
      warnings.push_back(
          fmt::format("{} leaves {} of the {} elements of {} unwritten; check 'global' and 'count'",
                      reference_.name, expected.unwritten(), expected.elements(), name));
    }
    const auto [written, not_finite, infinite, zeros, kept] = expected.census();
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
    // Each turn settles one buffer.
    for (; again.trial.fault == Fault::kWrong && again.mismatch.may_be_rounding; again = compare())
      outputs_.at(again.buffer).expected.allow_error(again.mismatch.largest_error);
    if (!again.trial.ok()) {
      fail(StatusCode::kWrongOutput,
           "{} does not reproduce its own output ({}); if it adds in any order, give a tolerance",
           reference_.name, again.trial.reason());
    }
  }
}

OutputCheck::Verdict OutputCheck::compare() {
  Verdict verdict;
  for (const auto& one : outputs_) {
    const size_t index = one.first;
    const ExpectedOutput& expected = one.second.expected;
    Mismatch mismatch;
    const Comparison comparison = one.second.rule.comparison;
    if (comparison == Comparison::kEach) {
      buffers_.read(index, [&](Bytes piece, int64_t at) { expected.compare(piece, at, mismatch); });
    } else {
      expected.compare(observe(index).values, 0, mismatch);
    }
    if (mismatch.count == 0) continue;
    const bool writes_more =
        comparison == Comparison::kEach && mismatch.newly_written == mismatch.count;
    if (verdict.trial.ok() || !writes_more) {
      verdict = {{Fault::kWrong, fmt::format("in {}, {}", buffers_[index].name,
                                             describe(mismatch, comparison, expected.elements()))},
                 index,
                 mismatch,
                 writes_more};
    }
    if (!writes_more) break;
  }
  return verdict;
}

OutputCheck::Verdict OutputCheck::run_and_compare(const BufferLaunch& launch) {
  const double ns = buffers_.run(launch);
  if (Trial stray = buffers_.stray_writes(); !stray.ok()) return {std::move(stray)};
  Verdict verdict = compare();
  if ((!verdict.trial.ok() || outputs_.empty()) && !any_written()) return {{Fault::kNoOutput}};
  if (!verdict.trial.ok()) return verdict;
  // However small an update is, no tolerance covers leaving it out.
  for (const auto& [index, output] : outputs_) {
    if (output.must_change && !buffers_.has_changed(index))
      return {{Fault::kNoOutput, "to " + buffers_[index].name}};
  }
  return {{.ns = ns}};
}

// Outputs that are small because their terms cancel are as inexact as those terms. That shows in
// how far they move when the inputs change in their last bits.
void OutputCheck::measure_rounding(const BufferLaunch& launch) {
  buffers_.run(launch);
  std::map<size_t, std::vector<std::byte>> plain;
  for (const auto& [index, output] : outputs_) plain[index] = observe(index).values;
  bool is_perturbed = false;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    std::map<size_t, std::vector<std::byte>> before;
    buffers_.run(launch, [&](size_t index, std::span<std::byte> contents) {
      const BufferSet::Buffer& buffer = buffers_[index];
      if (!buffer.read) return;
      is_perturbed = perturb(contents, buffer.type, index * kRepeats + repeat) || is_perturbed;
      if (buffer.written) before[index].assign(contents.begin(), contents.end());
    });
    for (auto& [index, output] : outputs_)
      output.expected.allow_rounding_between(plain[index], observe(index).values, before[index]);
  }
  for (auto& [index, output] : outputs_) {
    if (!is_perturbed) output.expected.allow_usual_rounding();
  }
  buffers_.restore();
}

OutputCheck::Verdict OutputCheck::check(const BufferLaunch& launch) {
  Verdict verdict = run_and_compare(launch);
  if (verdict.trial.fault != Fault::kWrong || !verdict.mismatch.may_be_rounding || knows_rounding_)
    return verdict;
  // Where all outputs were given, the candidate itself is the only kernel at hand.
  knows_rounding_ = !reference_.launch.launch.commands.empty();
  measure_rounding(knows_rounding_ ? reference_.launch : launch);
  verdict = run_and_compare(launch);
  if (!knows_rounding_) {
    for (auto& [index, output] : outputs_) output.expected.forget_rounding();
  }
  return verdict;
}

}  // namespace lwstune::internal
