// A mistake or a doubt as data, so that each front end can put it in its user's terms.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace lwstune::internal::inline base {

// One step of the way to a mistake, such as a file, a field or an argument.
struct PathStep {
  enum class Kind { kOther, kField, kArgument, kFlag };

  PathStep(std::string text = "", Kind kind = Kind::kOther) : kind(kind), name(std::move(text)) {}
  PathStep(const char* text) : name(text) {}

  std::string text() const { return kind == Kind::kField ? "field '" + name + "'" : name; }

  Kind kind = Kind::kOther;
  std::string name;
};

inline PathStep field_step(std::string name) { return {std::move(name), PathStep::Kind::kField}; }
// `label` is such as "argument 1 (y)".
inline PathStep argument_step(std::string label) {
  return {std::move(label), PathStep::Kind::kArgument};
}
inline PathStep flag_step(std::string name) { return {std::move(name), PathStep::Kind::kFlag}; }

struct Diagnostic {
  std::string text;
  std::vector<PathStep> path{};  // the outermost first
  std::string advice{};          // for the author of a suite; it follows the text as it is
  // Where another front end has advice of its own: a code for the kind of mistake, and its values.
  std::string cause{};
  std::map<std::string, std::string> facts{};

  Diagnostic within(const std::vector<PathStep>& outer) const {
    Diagnostic longer = *this;
    longer.path.insert(longer.path.begin(), outer.begin(), outer.end());
    return longer;
  }

  std::string message() const {
    std::string whole;
    for (const PathStep& step : path) whole += step.text() + ": ";
    return whole + text + advice;
  }
};

}  // namespace lwstune::internal::inline base
