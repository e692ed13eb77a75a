#include "analysis/compare/formats.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "analysis/results/markup.h"
#include "base/json.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

// GitHub refuses a comment of more than 65,536 characters.
constexpr size_t kLongestMarkdown = 60000;

const char* outcome_name(RunComparison::Outcome outcome) {
  if (outcome == RunComparison::Outcome::kRegression) return "regression";
  return outcome == RunComparison::Outcome::kPassed ? "no regression" : "no verdict";
}

std::map<Verdict, size_t> count_verdicts(const RunComparison& comparison) {
  std::map<Verdict, size_t> counts;
  for (const Finding& finding : comparison.findings) {
    if (finding.gates) ++counts[finding.verdict];
  }
  return counts;
}

bool is_quiet(const Finding& finding) {
  return finding.notes.empty() && !finding.is_unsettled &&
         (finding.verdict == Verdict::kSame || finding.verdict == Verdict::kTooNoisy);
}

std::string markdown_row(const Finding& finding) {
  std::vector<std::string> cells = cells_of(finding);
  cells.front() = markdown_code(cells.front());
  cells.back() = markdown_code(cells.back());
  if (finding.fails_gate()) cells[5] = "**" + cells[5] + "**";
  return "| " + join(cells, " | ") + " |\n";
}

Json known(double value) { return value > 0 ? Json(value) : Json(); }
Json known(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

std::string value_text(const std::optional<double>& value, bool is_time) {
  if (!value) return "-";
  if (is_time) return format_ns(*value);
  double scaled = *value;
  for (const char* prefix : {"", " k", " M", " G", " T"}) {
    if (scaled < 1000) return fmt::format("{:.4g}{}", scaled, prefix);
    scaled /= 1000;
  }
  return fmt::format("{:.4g}", *value);
}

std::vector<std::string> notes_of(const Finding& finding) {
  std::vector<std::string> notes = finding.notes;
  if (const std::optional<Remedy>& remedy = finding.remedy) {
    notes.push_back(fmt::format(
        "{} {} a side would settle it{}", remedy->more_runs < Remedy::kMostRuns ? "about" : "over",
        counted(remedy->more_runs, "more run", "more runs"),
        remedy->needs_turns ? ", if the sides take turns so that drift cancels" : ""));
  }
  if (finding.is_missed) notes.emplace_back("--allow-missing accepts that");
  if (finding.is_unsettled) notes.insert(notes.begin(), "it looks far slower");
  return notes;
}

const char* better_name(const RunComparison& comparison) {
  return comparison.options.better == Better::kHigher ? "higher" : "lower";
}

std::string junit_case(const Finding& finding) {
  const std::vector<std::string> cells = cells_of(finding);
  std::string message = cells[5];
  if (finding.base && finding.fresh) message += fmt::format(": {} to {}", cells[1], cells[2]);
  if (finding.ratio > 0) message += ", ratio " + cells[3];
  if (finding.low > 0) message += fmt::format(" ({})", cells[4]);
  if (!cells[6].empty()) message += "; " + cells[6];
  std::string body = fmt::format("<system-out>{}</system-out>", markup_text(message));
  if (finding.fails_gate()) {
    body = fmt::format(R"(<failure type="{0}" message="{1}">{1}</failure>)",
                       verdict_name(finding.verdict), markup_text(message));
  } else if (finding.verdict != Verdict::kSame && finding.verdict != Verdict::kFaster) {
    body = fmt::format(R"(<skipped message="{}"/>)", markup_text(message));
  }
  return fmt::format("    <testcase classname=\"lwstune.compare\" name=\"{}\">{}</testcase>\n",
                     markup_text(finding.name), body);
}

}  // namespace

std::string headline(const RunComparison& comparison) {
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : count_verdicts(comparison)) {
    const bool is_plural = verdict == Verdict::kKnownFailure && count > 1;
    parts.push_back(fmt::format("{} {}{}", count, verdict_name(verdict), is_plural ? "s" : ""));
  }
  if (parts.empty()) parts.emplace_back("only `tuned` is judged, and there is none");
  std::string text = fmt::format("{}: {}", outcome_name(comparison.outcome), join(parts, ", "));
  if (!comparison.why_no_verdict.empty()) text += fmt::format(" ({})", comparison.why_no_verdict);
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::vector<const Finding*> ranked_findings(const RunComparison& comparison) {
  const bool any_gates = std::ranges::any_of(comparison.findings, &Finding::gates);
  std::vector<const Finding*> ranked;
  for (const Finding& finding : comparison.findings) {
    const bool moved = finding.verdict == Verdict::kSlower || finding.verdict == Verdict::kFaster;
    if (finding.gates || moved || !any_gates || finding.name.starts_with("program/"))
      ranked.push_back(&finding);
  }
  std::ranges::stable_sort(ranked, {}, [](const Finding* finding) {
    return std::tuple(
        !finding->gates, !finding->fails_gate(), !finding->is_unsettled, finding->verdict,
        finding->verdict == Verdict::kSlower ? -std::abs(std::log(finding->ratio)) : 0);
  });
  return ranked;
}

std::vector<std::string> cells_of(const Finding& finding) {
  const auto figure = [](double ratio) {
    return ratio < 1000 ? fmt::format("{:.3f}", ratio) : fmt::format("{:.3g}", ratio);
  };
  return {finding.name,
          value_text(finding.base, finding.is_time),
          value_text(finding.fresh, finding.is_time),
          finding.ratio > 0 ? figure(finding.ratio) : "-",
          finding.low > 0 ? figure(finding.low) + " to " + figure(finding.high) : "-",
          std::string(verdict_name(finding.verdict)) + (finding.gates ? "" : " (does not gate)"),
          join(notes_of(finding), "; ")};
}

std::string legend(const RunComparison& comparison, const std::string& counter) {
  std::string drift = "drift not estimated";
  if (comparison.options.in_turns) drift = "the two sides took turns";
  if (comparison.drift)
    drift = fmt::format("drift between the runs {:.1f}%", 100 * *comparison.drift);
  return fmt::format("Ratios are new over base{}. Threshold {:g}%, {}.",
                     counter.empty() ? ""
                                     : fmt::format(", of {}, where {} is better", counter,
                                                   better_name(comparison)),
                     100 * comparison.options.threshold, drift);
}

std::string comparison_markdown(const RunComparison& comparison) {
  const std::string heading =
      "| benchmark | base | new | ratio | interval | verdict | notes "
      "|\n|---|--:|--:|--:|--:|---|---|\n";
  std::string text = fmt::format("### {}\n\n", headline(comparison));
  for (const std::string& warning : comparison.warnings) {
    text += fmt::format("> **Warning:** {}\n\n", markdown_code(warning));
  }
  std::vector<const Finding*> ranked = ranked_findings(comparison);
  std::ranges::stable_partition(ranked, [](const Finding* finding) { return !is_quiet(*finding); });
  std::string loud;
  std::string quiet;
  size_t left_out = 0;
  for (const Finding* finding : ranked) {
    const std::string row = markdown_row(*finding);
    if (text.size() + loud.size() + quiet.size() + row.size() > kLongestMarkdown) {
      ++left_out;
    } else {
      (is_quiet(*finding) ? quiet : loud) += row;
    }
  }
  if (!loud.empty()) text += heading + loud + "\n";
  if (!quiet.empty()) {
    text += fmt::format(
        "<details><summary>The same, or too noisy to say</summary>\n\n{}{}\n</details>\n\n",
        heading, quiet);
  }
  if (left_out > 0) text += fmt::format("{} more rows would not fit a comment.\n\n", left_out);
  return text + legend(comparison, markdown_code(comparison.counter)) + "\n";
}

std::string comparison_json(const RunComparison& comparison) {
  Json benchmarks = Json::array();
  for (const Finding& finding : comparison.findings) {
    Json row{{"name", finding.name},
             {"verdict", verdict_name(finding.verdict)},
             {"gates", finding.gates},
             {"fails", finding.fails_gate()},
             {"unsettled", finding.is_unsettled},
             {"base_ns", finding.is_time ? known(finding.base) : Json()},
             {"new_ns", finding.is_time ? known(finding.fresh) : Json()},
             {"ratio", known(finding.ratio)},
             {"low", known(finding.low)},
             {"high", known(finding.high)},
             {"machine_ratio", known(finding.machine_ratio)},
             {"notes", notes_of(finding)}};
    if (!finding.is_time) {
      row["base_value"] = known(finding.base);
      row["new_value"] = known(finding.fresh);
    }
    if (finding.remedy) {
      row["more_runs"] = finding.remedy->more_runs;
      row["needs_turns"] = finding.remedy->needs_turns;
    }
    benchmarks.push_back(std::move(row));
  }
  Json counts = Json::object();
  for (const auto& [verdict, count] : count_verdicts(comparison))
    counts[verdict_name(verdict)] = count;
  return pretty_json({{"outcome", outcome_name(comparison.outcome)},
                      {"headline", headline(comparison)},
                      {"threshold", comparison.options.threshold},
                      {"counter", comparison.counter.empty() ? Json() : Json(comparison.counter)},
                      {"better", better_name(comparison)},
                      {"drift", comparison.drift.value_or(0)},
                      {"drift_is_estimated", comparison.drift.has_value()},
                      {"counts", counts},
                      {"warnings", comparison.warnings},
                      {"benchmarks", benchmarks}});
}

std::string comparison_junit(const RunComparison& comparison) {
  std::string cases;
  size_t tests = 0;
  size_t failures = 0;
  size_t passes = 0;
  for (const Finding& finding : comparison.findings) {
    if (!finding.gates) continue;
    cases += junit_case(finding);
    ++tests;
    failures += finding.fails_gate() ? 1 : 0;
    passes += finding.verdict == Verdict::kSame || finding.verdict == Verdict::kFaster ? 1 : 0;
  }
  // A viewer that has only this file must not show a pass.
  const size_t errors = comparison.why_no_verdict.empty() ? 0 : 1;
  if (errors > 0) {
    cases += fmt::format(
        "    <testcase classname=\"lwstune.compare\" name=\"verdict\"><error message=\"{}\"/>"
        "</testcase>\n",
        markup_text(comparison.why_no_verdict));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"lwstune compare\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\">\n"
      "{}    <system-out>{}</system-out>\n    <system-err>{}</system-err>\n"
      "  </testsuite>\n</testsuites>\n",
      tests + errors, failures, errors, tests - failures - passes, cases,
      markup_text(legend(comparison, comparison.counter)),
      markup_text(join(comparison.warnings, "\n")));
}

}  // namespace lwstune::internal::inline analysis
