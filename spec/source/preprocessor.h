// The walk of a program's directives and conditionals. Where a condition is open, because it
// depends on the driver or on a parameter, each arm is read, and a name may then have several
// meanings.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "spec/source/macros.h"

namespace lwstune::internal::inline spec {

using Truth = std::optional<bool>;  // empty where it is not known

// Stands where the text could be one of several.
constexpr const char* kUnknownToken = "@";

struct SourceSet {
  std::vector<std::string> files;          // the text of each, without comments
  std::vector<std::vector<size_t>> units;  // the files of each are compiled as one
  std::vector<std::string> options;        // as option_words gives them
  // Of a name that neither the options nor the source has set. Its value is never known.
  std::function<Truth(const std::string& name)> is_predefined;
  // `name` has its quotes. Gives nothing for a header that is to be left out.
  std::function<std::optional<size_t>(size_t includer, std::string_view name)> find_header;
};

// A guess, from the names that OpenCL C and its compilers keep for themselves.
Truth drivers_define(const std::string& name);

class Preprocessor {
 public:
  // What may follow a name in its #define, with one space before a value; or one of the two below.
  using Meanings = std::set<std::string>;
  static constexpr const char* kUndefined = "undefined";
  static constexpr const char* kPredefined = "predefined";

  // `steps` are those that earlier readings of the program have taken.
  explicit Preprocessor(const SourceSet& sources, size_t steps = 0)
      : sources_(sources), steps_(steps) {}
  virtual ~Preprocessor() = default;

 protected:
  // Fails, with the reason, where the source cannot be followed.
  void read_unit(const std::vector<size_t>& files);

  // Takes each line that may be compiled, before it has its effect. `directive` is empty for code.
  virtual void visit(const std::string& directive, std::string_view rest) = 0;
  // May settle an open condition.
  virtual Truth guess(const std::string& /*condition*/) { return std::nullopt; }
  virtual void before_macros_change() {}

  Meanings meanings_of(const std::string& name) const;
  // Before the source has set it.
  Meanings first_meanings_of(const std::string& name) const;
  // Whether open arms have left it with several meanings.
  bool is_ambiguous(const std::string& name) const {
    return meanings_.contains(name) && meanings_.at(name).size() > 1;
  }
  // By the macros that have one meaning.
  Tokens expanded(const Tokens& tokens) { return expand_macros(tokens, macros_, steps_); }
  size_t steps() const { return steps_; }
  bool is_certain() { return open_arm() == nullptr; }
  // An #error is certain.
  bool has_error() const { return has_error_; }

 private:
  using MeaningTable = std::map<std::string, Meanings>;
  struct Conditional {
    bool is_settled;                   // no later arm can be taken
    Truth is_taken = false;            // of the present arm
    bool is_open = false;              // some arm may or may not be taken
    bool arm_fails = false;            // at an #error
    MeaningTable before{};             // of the names that its open arms set
    std::vector<MeaningTable> arms{};  // what each of those has left
  };

  bool is_dead() const { return has_error_ || (!nest_.empty() && nest_.back().is_taken == false); }
  Conditional* open_arm();
  void assign(const std::string& name, const Meanings& meanings);
  void set(const std::string& name, const Meanings& meanings);
  void define(std::string_view text);
  Truth is_defined(const std::string& name) const;
  Truth holds(const std::string& directive, const Tokens& rest);
  void end_arm();
  void end_conditional();
  void read_conditional(const std::string& directive, std::string_view rest);
  void read_line(size_t file, std::string_view line, int depth);
  void read_file(size_t file, int depth);

  const SourceSet& sources_;
  size_t steps_;
  MeaningTable given_;  // by the options
  MeaningTable meanings_;
  MacroTable macros_;
  std::vector<Conditional> nest_;
  std::set<size_t> read_once_;
  size_t lines_ = 0;
  bool has_error_ = false;
};

}  // namespace lwstune::internal::inline spec
