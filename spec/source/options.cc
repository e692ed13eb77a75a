#include "spec/source/options.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

std::string absolute_folder(const std::filesystem::path& folder) {
  return std::filesystem::absolute(folder / ".").lexically_normal();
}

bool is_one_word(const std::string& name) {
  return name.find_first_of(" \t\n\"'\\") == std::string::npos;
}

}  // namespace

std::vector<std::string> shell_words(std::string_view options) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t at = 0; at < options.size(); ++at) {
    const char c = options[at];
    if (c == '\\' && quote != '\'' && at + 1 < options.size()) {
      words.back() += options[++at];
    } else if ((c == '"' || c == '\'') && (quote == 0 || quote == c)) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

std::vector<std::string> option_words(std::string_view options) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : options) {
    if (c == '"' || c == '\'') quote = quote == 0 ? c : quote == c ? 0 : quote;
    const bool is_escaped = words.back().ends_with('\\');
    if (quote != 0 || is_escaped || std::isspace(static_cast<unsigned char>(c)) == 0) {
      words.back() += c;
    } else if (words.back() != "-D" && words.back() != "-U" && words.back() != "-I") {
      words.emplace_back();
    }
  }
  for (std::string& word : words)
    std::erase_if(word, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
  std::erase(words, "");
  return words;
}

HeaderFolders split_header_folders(std::string_view options) {
  std::vector<std::string> folders;
  std::vector<std::string> others;
  bool follows_flag = false;
  bool is_quoted = false;
  for (const std::string_view word : split(options, " \t")) {
    if (word.empty()) continue;
    if (follows_flag) folders.emplace_back(word);
    if (word.starts_with("-I") && word.size() > 2) folders.emplace_back(word.substr(2));
    if (follows_flag || is_quoted || word.starts_with("-I")) {
      is_quoted = is_quoted != (std::ranges::count(word, '"') % 2 == 1);
    } else {
      others.emplace_back(word);
    }
    follows_flag = word == "-I";
  }
  for (std::string& folder : folders) std::erase(folder, '"');
  return {std::move(folders), join(others, " ")};
}

std::string quoted_include_option(const std::string& folder) {
  const std::string name = absolute_folder(folder);
  std::ostringstream quoted;
  quoted << std::quoted(name);
  return " -I " + (is_one_word(name) ? name : quoted.str());
}

std::string include_option(const std::string& folder) {
  const std::string name = absolute_folder(folder);
  if (is_one_word(name)) return " -I " + name;
  static std::map<std::string, Descriptor> held;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Descriptor& descriptor = held[name];
  if (descriptor.get() < 0) descriptor = Descriptor(open(name.c_str(), O_PATH | O_CLOEXEC));
  if (descriptor.get() < 0) fail_io(name, "open");
  return fmt::format(" -I /proc/{}/fd/{}", getpid(), descriptor.get());
}

}  // namespace lwstune::internal::inline spec
