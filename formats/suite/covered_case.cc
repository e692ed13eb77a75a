#include "formats/suite/covered_case.h"

#include <set>

#include "spec/kernel/fields.h"
#include "spec/kernel/kernel_description.h"
#include "spec/kernel/launch_formula.h"
#include "workloads/kernel/kernel_case.h"

namespace lwstune::internal::inline formats {
namespace {

// For a case that lists none.
constexpr size_t kDrawnTunedSizes = 12;
constexpr size_t kDrawsForALegalSize = 64;
// Stored entries are for the sizes that the first gives, so it must never change.
constexpr uint64_t kTuningSeed = 1;
constexpr uint64_t kBenchSeed = 2;

Params values_in(const SizeTexts& texts) {
  return in_context(field_step("sizes"), [&] { return parse_sizes(texts); });
}

Covers covers_in(const Json& item, const std::vector<SizeTexts>& listed) {
  std::vector<Params> sizes;
  std::ranges::transform(listed, std::back_inserter(sizes), values_in);
  return in_context(field_step("covers"), [&] { return Covers(item["covers"], sizes); });
}

KernelDescription outline_of_case(const Json& item) {
  return parse_kernel_description(item, {.reads_files = false});
}

bool has_expected_output(const Json& item) {
  const auto has_one = [](const Json& arg) { return arg.contains("expected"); };
  return std::ranges::any_of(as_list(member(item, "args")), has_one) ||
         std::ranges::any_of(member(item, "variants"), has_expected_output);
}

}  // namespace

CoveredCase::CoveredCase(Json item, std::vector<SizeTexts> listed)
    : item_(std::move(item)), tuned_(std::move(listed)), covers_(covers_in(item_, tuned_)) {
  if (has_expected_output(item_))
    reject_field("covers", "an 'expected' output is right at one size only; give a 'reference'");
  const size_t wanted = covers_.axes().size();
  const auto complete = std::ranges::count(tuned_, wanted, &SizeTexts::size);
  if (complete > 0 && complete < std::ssize(tuned_))
    reject_field("sizes", "with 'covers', each must have the same names");
  if (complete == 0 && std::ranges::any_of(covers_.axes(), [&](const Covers::Axis& axis) {
        return axis.is_range && tuned_.front().contains(axis.name);
      })) {
    const auto missing = std::ranges::find_if(covers_.axes(), [&](const Covers::Axis& axis) {
      return !tuned_.front().contains(axis.name);
    });
    reject_field("covers", "'{}' is not one of the sizes",
                 missing == covers_.axes().end() ? "" : missing->name);
  }
  // The constraints must be read before a size that meets them can be found.
  SizeValues largest = covers_.listed().back();
  for (size_t i = 0; i < wanted; ++i) {
    if (covers_.axes()[i].is_range) largest[i] = covers_.axes()[i].most;
  }
  if (complete > 0) largest = covers_.values_of(values_in(tuned_.front())).value_or(largest);
  const auto read = [&] {
    conditions_ = size_conditions_of(outline_of_case(at(largest)).variants);
  };
  complete > 0 ? read()
               : in_context("at the covered size " + sizes_text(covers_.named(largest)), read);
  if (SizeDraws(covers_, conditions_, kTuningSeed).ends().empty())
    reject_field("covers", "no size in these ranges was found that meets the constraints");
  if (complete > 0) return;
  tuned_.clear();
  draw(std::max(kDrawnTunedSizes, covers_.listed().size()), true, tuned_);
  if (tuned_.empty())
    reject_field(
        "covers",
        "no size in these ranges was found at which any launch is legal; list one in 'sizes'");
}

Json CoveredCase::at(const SizeValues& sizes) const {
  Json item = item_;
  item["sizes"] = covers_.named(sizes);
  return item;
}

void CoveredCase::draw(size_t count, bool is_for_tuning, std::vector<SizeTexts>& to) const {
  SizeDraws draws(covers_, conditions_, is_for_tuning ? kTuningSeed : kBenchSeed);
  std::set<Params> seen;
  for (const SizeTexts& texts : to) seen.insert(values_in(texts));
  const size_t wanted = to.size() + count;
  for (size_t i = 0; i < kDrawsForALegalSize * count && to.size() < wanted; ++i) {
    // Tuned sizes are mostly round, as an application's are. The search visits odd ones too.
    const bool is_round = is_for_tuning ? i % 4 != 3 || i < 2 * count : i > 2 * count && i % 2 == 0;
    const std::optional<SizeValues> sizes = is_round ? draws.round() : draws.random();
    if (!sizes || !seen.insert(covers_.named(*sizes)).second) continue;
    bool is_legal = false;
    std::ignore = to_status([&] { is_legal = has_candidate(outline_of_case(at(*sizes))); });
    if (!is_legal) continue;
    SizeTexts& texts = to.emplace_back();
    for (const auto& [name, size] : covers_.named(*sizes)) texts[name] = std::to_string(size);
  }
}

std::vector<SizeTexts> CoveredCase::sizes(size_t more) const {
  std::vector<SizeTexts> all = tuned_;
  draw(more, false, all);
  return all;
}

}  // namespace lwstune::internal::inline formats
