// The sizes of a suite's case that has `covers`: those that it lists, or else some that are drawn.
#pragma once

#include <nlohmann/json.hpp>

#include "spec/kernel/size_draws.h"

namespace lwstune::internal::inline formats {

// Each size's value, as the suite has it.
using SizeTexts = std::map<std::string, std::string>;

class CoveredCase {
 public:
  // A failure names the field.
  CoveredCase(Json item, std::vector<SizeTexts> listed);

  const Covers& covers() const { return covers_; }
  // Those to tune, and then `more` others.
  std::vector<SizeTexts> sizes(size_t more) const;

 private:
  Json at(const SizeValues& sizes) const;
  // Adds up to `count` at which the case can run.
  void draw(size_t count, bool is_for_tuning, std::vector<SizeTexts>& to) const;

  Json item_;
  std::vector<SizeTexts> tuned_;
  Covers covers_;
  Conditions conditions_;
};

}  // namespace lwstune::internal::inline formats
