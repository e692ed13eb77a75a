#include "capture/analysis/padding.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "capture/analysis/type_names.h"
#include "spec/source/condition.h"

namespace lwstune::internal::inline capture {
namespace {

// No driver takes an argument as large.
constexpr int64_t kLargestValue = 1 << 16;
constexpr int kMostNestedRecords = 64;

struct Layout {
  std::vector<bool> is_data;  // for each byte
  int64_t alignment = 1;
};

Layout vector_layout(int64_t element, int64_t width) {
  Layout layout{std::vector<bool>(element * width, true), element * (width == 3 ? 4 : width)};
  layout.is_data.resize(layout.alignment);
  return layout;
}

class LayoutReader {
 public:
  explicit LayoutReader(const Outline& outline) {
    // A typedef may come before its struct, so what fails is tried again. What never can be read
    // matters only if the argument's type names it.
    std::vector<TokenSpan> unread = outline.others;
    const auto is_read = [&](TokenSpan tokens) { return to_status([&] { declare(tokens); }).ok(); };
    while (std::erase_if(unread, is_read) > 0) continue;
  }

  Layout specifiers(TokenCursor& cursor, int depth = 0) {
    std::optional<Layout> named;
    Tokens words;
    for (;;) {
      const std::string& word = cursor.peek();
      if (is_qualifier(word)) {
        cursor.next();
      } else if (is_built_in_type(word)) {
        words.push_back(cursor.next());
      } else if (named || !words.empty()) {
        return named ? *named : built_in(join(words, " "));
      } else if (word == "struct" || word == "union" || word == "enum") {
        named = tagged(cursor, depth);
      } else {
        named = known(cursor.next());
      }
    }
  }

 private:
  void declare(TokenSpan tokens) {
    TokenCursor cursor(tokens);
    const bool is_typedef = cursor.take("typedef");
    const Layout base = specifiers(cursor);
    for (bool has_more = is_typedef; has_more; has_more = cursor.take(",")) {
      auto [name, layout] = declarator(cursor, base, false);
      types_[name] = std::move(layout);
    }
  }

  const Layout& known(const std::string& name) const {
    if (!types_.contains(name)) reject("the layout of '{}' is not known", name);
    return types_.at(name);
  }

  static Layout built_in(const std::string& words) {
    static const RE2 kForm(R"((?:(?:un)?signed )?(?:un|u)?([a-z]+)(\d*)(?: int)?)");
    static const std::map<std::string, int64_t> kSizes{{"char", 1},   {"bool", 1}, {"short", 2},
                                                       {"half", 2},   {"int", 4},  {"float", 4},
                                                       {"signed", 4}, {"long", 8}, {"double", 8}};
    std::string name;
    std::string width;
    if (!RE2::FullMatch(words, kForm, &name, &width) || !kSizes.contains(name))
      reject("the layout of '{}' is not known", words);
    return vector_layout(kSizes.at(name), width.empty() ? 1 : parse_integer(width));
  }

  int64_t constant(TokenSpan tokens) const {
    Tokens plain;
    for (const std::string& token : tokens)
      plain.push_back(constants_.contains(token) ? std::to_string(constants_.at(token)) : token);
    const std::optional<int64_t> value = evaluate_constant(plain);
    if (!value) reject("the value of '{}' is not known", join(tokens, " "));
    return *value;
  }

  int64_t alignment_in(const Tokens& attributes) const {
    const auto word = std::ranges::find_if(attributes, [](const std::string& one) {
      return one == "aligned" || one == "__aligned__";
    });
    if (word == attributes.end()) return 1;
    return std::clamp<int64_t>(constant(TokenCursor({word + 1, attributes.end()}).take_brackets()),
                               1, kLargestValue);
  }

  static bool is_packed(const Tokens& attributes) {
    return std::ranges::count(attributes, "packed") + std::ranges::count(attributes, "__packed__") >
           0;
  }

  std::pair<std::string, Layout> declarator(TokenCursor& cursor, Layout layout, bool is_in_packed) {
    Tokens attributes = take_attributes(cursor);
    // A struct or a union within another may have no name.
    const std::string name = cursor.peek() == ";" ? "" : cursor.next();
    if (name == "*" || name == "(") reject("it holds a pointer");
    while (cursor.peek() == "[") {
      const int64_t count = constant(cursor.take_brackets());
      const std::vector<bool> element = std::exchange(layout.is_data, {});
      if (count * std::ssize(element) > kLargestValue) reject("'{}' is too large", name);
      for (int64_t i = 0; i < count && !element.empty(); ++i)
        layout.is_data.insert(layout.is_data.end(), element.begin(), element.end());
    }
    std::ranges::copy(take_attributes(cursor), std::back_inserter(attributes));
    if (is_in_packed || is_packed(attributes)) layout.alignment = 1;
    layout.alignment = std::max(layout.alignment, alignment_in(attributes));
    return {name, layout};
  }

  Layout enumeration(TokenCursor list) {
    // A constant whose value is not known leaves the later ones unknown too.
    std::ignore = to_status([&] {
      for (int64_t value = 0; !list.is_done(); list.take(",")) {
        const std::string& name = list.next();
        if (list.take("=")) value = constant(list.take_until(","));
        constants_[name] = value++;
      }
    });
    return vector_layout(4, 1);
  }

  Layout record(TokenCursor members, bool is_union, const Tokens& attributes, int depth) {
    if (depth > kMostNestedRecords) reject("its structs are nested too deeply");
    Layout whole{{}, alignment_in(attributes)};
    while (!members.is_done()) {
      const Layout base = specifiers(members, depth + 1);
      do {
        const Layout one = declarator(members, base, is_packed(attributes)).second;
        const size_t at = is_union ? 0 : round_up(std::ssize(whole.is_data), one.alignment);
        if (at + one.is_data.size() > kLargestValue) reject("it is too large");
        whole.is_data.resize(std::max(whole.is_data.size(), at + one.is_data.size()));
        for (size_t i = 0; i < one.is_data.size(); ++i)
          whole.is_data[at + i] = whole.is_data[at + i] || one.is_data[i];
        whole.alignment = std::max(whole.alignment, one.alignment);
      } while (members.take(","));
      members.expect(";");
    }
    whole.is_data.resize(round_up(std::ssize(whole.is_data), whole.alignment));
    return whole;
  }

  Layout tagged(TokenCursor& cursor, int depth) {
    const std::string kind = cursor.next();
    Tokens attributes = take_attributes(cursor);
    const std::string tag = kind + " " + (cursor.peek() == "{" ? "" : cursor.next());
    if (cursor.peek() != "{") return known(tag);
    const TokenCursor body(cursor.take_brackets());
    std::ranges::copy(take_attributes(cursor), std::back_inserter(attributes));
    const Layout layout =
        kind == "enum" ? enumeration(body) : record(body, kind == "union", attributes, depth);
    return types_[tag] = layout;
  }

  std::map<std::string, Layout> types_;
  std::map<std::string, int64_t> constants_;
};

}  // namespace

std::string without_padding(std::string bytes, const LiveCode& code, const std::string& kernel,
                            size_t arg) {
  const Outline outline = outline_of(code);
  const auto function = outline.functions.find(kernel);
  if (function == outline.functions.end()) reject("its kernel's declaration was not found");
  TokenCursor parameters(function->second.parameters);
  for (size_t i = 0; i < arg; ++i, parameters.expect(",")) parameters.take_until(",");
  take_attributes(parameters);
  const Layout layout = LayoutReader(outline).specifiers(parameters);
  if (layout.is_data.size() != bytes.size())
    reject("its type seems to have {} bytes, and not {}", layout.is_data.size(), bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (!layout.is_data[i]) bytes[i] = 0;
  }
  return bytes;
}

}  // namespace lwstune::internal::inline capture
