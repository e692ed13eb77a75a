#include "spec/source/preprocessor.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/source/condition.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {

constexpr size_t kMostLines = 2'000'000;
constexpr int kMostNestedIncludes = 64;

void Preprocessor::read_unit(const std::vector<size_t>& files) {
  for (std::string word : sources_.options) {
    if (word.starts_with("-U")) set(word.substr(2), {kUndefined});
    if (!word.starts_with("-D")) continue;
    const size_t equals = word.find('=');
    define(without_comments(
        (equals == word.npos ? word + " 1" : word.replace(equals, 1, " ")).substr(2)));
  }
  given_ = meanings_;
  for (const size_t file : files) read_file(file, 0);
}

Preprocessor::Meanings Preprocessor::meanings_of(const std::string& name) const {
  return meanings_.contains(name) ? meanings_.at(name) : first_meanings_of(name);
}

Preprocessor::Meanings Preprocessor::first_meanings_of(const std::string& name) const {
  if (given_.contains(name)) return given_.at(name);
  const Truth is_predefined = sources_.is_predefined(name);
  return is_predefined ? Meanings{*is_predefined ? kPredefined : kUndefined}
                       : Meanings{kPredefined, kUndefined};
}

// The innermost whose present arm may or may not be taken.
Preprocessor::Conditional* Preprocessor::open_arm() {
  const auto found = std::find_if(nest_.rbegin(), nest_.rend(),
                                  [](const Conditional& one) { return !one.is_taken; });
  return found == nest_.rend() ? nullptr : &*found;
}

void Preprocessor::assign(const std::string& name, const Meanings& meanings) {
  before_macros_change();
  meanings_[name] = meanings;
  macros_.erase(name);
  if (meanings.size() == 1 && !meanings.contains(kUndefined) && !meanings.contains(kPredefined))
    macros_[name] = parse_definition(*meanings.begin());
}

void Preprocessor::set(const std::string& name, const Meanings& meanings) {
  if (Conditional* open = open_arm()) open->before.try_emplace(name, meanings_of(name));
  assign(name, meanings);
}

void Preprocessor::define(std::string_view text) {
  const std::string name = TokenCursor(tokens_in(text)).next();
  text.remove_prefix(text.find(name) + name.size());
  set(name, {(text.starts_with('(') ? "" : " ") + std::string(trimmed(text))});
}

Truth Preprocessor::is_defined(const std::string& name) const {
  const Meanings meanings = meanings_of(name);
  return !meanings.contains(kUndefined) ? Truth(true)
         : meanings.size() == 1         ? Truth(false)
                                        : Truth();
}

Truth Preprocessor::holds(const std::string& directive, const Tokens& rest) {
  const auto test = [&](const std::string& name) {
    const Truth known = is_defined(name);
    return known ? known : guess("defined " + name);
  };
  if (directive == "else") return true;
  if (directive.ends_with("def")) {
    const Truth defined = test(TokenCursor(rest).next());
    return defined ? Truth(*defined != directive.ends_with("ndef")) : defined;
  }
  Tokens tokens;
  for (TokenCursor cursor(rest); !cursor.is_done();) {
    if (!cursor.take("defined")) {
      tokens.push_back(cursor.next());
      continue;
    }
    const bool has_brackets = cursor.take("(");
    const Truth defined = test(cursor.next());
    tokens.emplace_back(!defined ? kUnknownToken : *defined ? "1" : "0");
    if (has_brackets) cursor.expect(")");
  }
  tokens = expanded(tokens);
  const std::string text = join(tokens, " ");
  // A `defined` that came from a macro leaves the condition open.
  for (std::string& name : tokens) {
    if (is_identifier(name) && name != "true" && is_defined(name) == false) name = "0";
  }
  const std::optional<int64_t> value = evaluate_constant(tokens);
  return value ? Truth(*value != 0) : guess(join(rest, " ") + " as " + text);
}

// The next arm begins from what an open one began from.
void Preprocessor::end_arm() {
  Conditional& conditional = nest_.back();
  if (conditional.is_taken.has_value()) return;
  MeaningTable left;
  for (const auto& [name, before] : conditional.before) {
    left[name] = meanings_of(name);
    assign(name, before);
  }
  if (!std::exchange(conditional.arm_fails, false)) conditional.arms.push_back(std::move(left));
}

void Preprocessor::end_conditional() {
  Conditional conditional = std::move(nest_.back());
  nest_.pop_back();
  if (!conditional.is_settled) conditional.arms.emplace_back();
  for (const auto& [name, before] : conditional.before) {
    Meanings all;
    for (MeaningTable& arm : conditional.arms)
      all.merge(arm.try_emplace(name, before).first->second);
    if (!all.empty()) set(name, all);
  }
}

void Preprocessor::read_conditional(const std::string& directive, std::string_view rest) {
  if (directive.starts_with("if")) nest_.push_back({.is_settled = is_dead()});
  if (nest_.empty()) reject("its conditionals do not pair up");
  end_arm();
  if (directive == "endif") return end_conditional();
  Conditional& conditional = nest_.back();
  conditional.is_taken = false;
  if (conditional.is_settled || has_error_) return;
  visit(directive, rest);
  const Truth truth = holds(directive, tokens_in(rest));
  conditional.is_settled = truth == true;
  conditional.is_open = conditional.is_open || !truth.has_value();
  conditional.is_taken = conditional.is_open && truth == true ? Truth() : truth;
}

void Preprocessor::read_line(size_t file, std::string_view line, int depth) {
  if (line.starts_with("?\?=")) reject("it has a trigraph");
  const std::optional<std::string_view> text = directive_in(line);
  if (!text && !is_dead()) visit("", line);
  const Tokens tokens = tokens_in(text.value_or(""));
  if (tokens.empty()) return;
  const std::string& directive = tokens[0];
  const std::string_view rest = trimmed(text->substr(text->find(directive) + directive.size()));
  if (directive.starts_with("if") || directive.starts_with("el") || directive == "endif")
    return read_conditional(directive, rest);
  if (is_dead()) return;
  visit(directive, rest);
  if (directive == "define") define(rest);
  if (directive == "undef") set(TokenCursor(std::span(tokens).subspan(1)).next(), {kUndefined});
  if (directive == "error") (is_certain() ? has_error_ : open_arm()->arm_fails) = true;
  if (directive == "pragma" && rest == "once") read_once_.insert(file);
  if (directive == "include_next" || directive == "import" ||
      (directive == "pragma" && rest.starts_with("pop_macro")))
    reject("its #{} could not be followed", directive);
  if (directive != "include") return;
  const std::string name =
      rest.starts_with('<') ? std::string(rest) : join(expanded(tokens_in(rest)), "");
  if (const std::optional<size_t> header = sources_.find_header(file, name))
    read_file(*header, depth + 1);
}

void Preprocessor::read_file(size_t file, int depth) {
  if (read_once_.contains(file)) return;
  if (depth > kMostNestedIncludes) reject("a header includes itself");
  for (const std::string_view line : split(sources_.files.at(file), "\n")) {
    if (++lines_ > kMostLines) reject("it is too long to be read");
    read_line(file, trimmed(line), depth);
  }
}

Truth drivers_define(const std::string& name) {
  if (name == "__OPENCL_VERSION__") return true;
  const std::string lower = lowercase(name.substr(0, name.find_last_not_of('_') + 1));
  if (lower.ends_with("_h") || lower.ends_with("_cl")) return false;  // an include guard
  for (const char* prefix : {"_", "cl_", "clk_", "fp_", "flt_", "dbl_", "m_", "pocl_"}) {
    if (lower.starts_with(prefix)) return std::nullopt;
  }
  return false;
}

}  // namespace lwstune::internal::inline spec
