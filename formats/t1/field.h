// A value of a T1 file, with the path that leads to it. A failure names that path.
#pragma once

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/t1/python/evaluate.h"

namespace lwstune::internal::inline formats::t1 {

class Field {
 public:
  explicit Field(const Json& value, std::string path = "")
      : value_(&value), path_(std::move(path)) {}

  // A field that is null is missing, and so are its own.
  explicit operator bool() const { return !value_->is_null(); }
  const Json& value() const { return *value_; }
  const std::string& path() const { return path_; }

  Field operator[](const std::string& name) const;
  // One value stands for a list of one.
  std::vector<Field> items() const;

  // These fail if it is missing.
  const Field& required() const;
  std::string text() const;
  double number() const;
  // As `choices` spells it, whatever its case.
  std::string one_of(const std::vector<std::string>& choices) const;

  // Of a number, or of Python in a string.
  python::Node expression() const;
  python::Value evaluated(const python::Names& names) const;
  std::string as_suite_size(const python::Names& names) const;

  template <class Action>
  auto within(Action&& action) const {
    return in_context(fmt::format("field '{}'", path_), action);
  }
  // The same, and quotes the expression.
  template <class Action>
  auto with_expression(Action&& action) const {
    const python::Node node = expression();
    return in_context(quoted(), [&] { return action(node); });
  }
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    reject("field '{}': {}", path_, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  std::string quoted() const;

  const Json* value_;
  std::string path_;
};

}  // namespace lwstune::internal::inline formats::t1
