#include "spec/kernel/macro_uses.h"

#include <algorithm>
#include <list>
#include <utility>

#include "base/text.h"
#include "spec/source/kernel_identity.h"

namespace lwstune::internal {
namespace {

class UseFinder : public MacroUses {
 public:
  UseFinder(Names given, const std::vector<std::string>& files)
      : defined_(std::move(given)), unread_(files.begin(), files.end()) {
    while (!unread_.empty()) read(unread_.begin());
  }

 private:
  // Of a conditional's present branch.
  enum class Taken { kYes, kNo, kMaybe };

  void read(std::list<std::string>::iterator file) {
    const std::string code = without_comments(read_kernel_source(*file));
    unread_.erase(file);
    for (const std::string_view line : split(code, "\n")) {
      const std::vector<std::string_view> words = words_in(line);
      if (!trimmed(line).starts_with('#') || words.empty()) {
        for (const std::string_view word : words) {
          read_values.emplace(word);
          read_in_code.emplace(word);
        }
      } else if (const auto header = header_named_in(line); header != unread_.end()) {
        read(header);
      } else {
        read_directive(line, words[0], std::span(words).subspan(1));
      }
    }
  }

  std::list<std::string>::iterator header_named_in(std::string_view line) {
    const std::vector<std::string_view> parts = split(line, "\"<>");
    if (parts.size() < 3 || parts[0].find("include") == std::string_view::npos)
      return unread_.end();
    return std::ranges::find_if(unread_,
                                [&](const std::string& path) { return path.ends_with(parts[1]); });
  }

  Taken is_defined(std::string_view name) const {
    const bool may_be_the_drivers = name.starts_with("__") || lowercase(name).starts_with("cl");
    return may_be_the_drivers || defined_.contains(name) ? Taken::kMaybe : Taken::kNo;
  }

  static Taken opposite(Taken taken) {
    if (taken == Taken::kMaybe) return taken;
    return taken == Taken::kYes ? Taken::kNo : Taken::kYes;
  }

  void read_directive(std::string_view line, std::string_view directive,
                      std::span<const std::string_view> words) {
    const std::string name(words.empty() ? "" : words[0]);
    // A test that only guards a default value says nothing of the parameter's use.
    if (std::exchange(last_ifndef_, directive == "ifndef" ? name : "") == name &&
        directive == "define" && tested.contains(name)) {
      tested.erase(tested.find(name));
      defaulted.insert(name);
    }
    if (directive == "ifdef" || directive == "ifndef") {
      branches_.push_back(directive == "ifdef" ? is_defined(name) : opposite(is_defined(name)));
      tested.insert(name);
      return;
    }
    if (directive == "if") branches_.push_back(Taken::kMaybe);
    if (!branches_.empty()) {
      if (directive == "elif") branches_.back() = Taken::kMaybe;
      if (directive == "else") branches_.back() = opposite(branches_.back());
      if (directive == "endif") branches_.pop_back();
    }
    const bool sets = directive == "define" || directive == "undef";
    if (sets) {
      const bool is_certain = std::ranges::count(branches_, Taken::kYes) == std::ssize(branches_);
      // It may be taken into another macro first, or be used above.
      if (is_certain && !words.empty() && !read_values.contains(name))
        overridden[name] = trimmed({words[0].end(), line.end()});
      defined_.insert(name);
    }
    for (size_t i = sets ? 1 : 0; i < words.size(); ++i) {
      if (i > 0 && words[i - 1] == "defined") {
        tested.emplace(words[i]);
      } else {
        read_values.emplace(words[i]);
        if (directive != "if" && directive != "elif") read_in_code.emplace(words[i]);
      }
    }
  }

  Names defined_;
  std::list<std::string> unread_;
  std::vector<Taken> branches_;
  std::string last_ifndef_;
};

}  // namespace

MacroUses find_macro_uses(Names given, const std::vector<std::string>& files) {
  const UseFinder finder(std::move(given), files);
  return static_cast<const MacroUses&>(finder);
}

}  // namespace lwstune::internal
