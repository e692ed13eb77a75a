#include "capture/library/program_text.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "capture/journal/archive.h"
#include "capture/library/plain_files.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// Empty where there is no such file.
std::string resolved_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : "";
}

std::string_view take_option(std::string_view& options) {
  options.remove_prefix(std::min(options.size(), options.find_first_not_of(kSpaces)));
  size_t end = 0;
  for (bool is_quoted = false; end < options.size(); ++end) {
    if (options[end] == '"') is_quoted = !is_quoted;
    if (!is_quoted && kSpaces.find(options[end]) != std::string_view::npos) break;
  }
  const std::string_view word = options.substr(0, end);
  options.remove_prefix(end);
  return word;
}

// The folders are kept apart, since a header is known by its text and not by where it lies.
void read_options(std::string_view options, ProgramText& program) {
  for (std::string_view word; !(word = take_option(options)).empty();) {
    if (word.starts_with("-i") || word.starts_with("--include"))
      program.doubt = "its option " + std::string(word) + " is not followed";
    if (!word.starts_with("-I")) {
      program.options.append(program.options.empty() ? "" : " ").append(word);
      continue;
    }
    std::string folder(word == "-I" ? take_option(options) : word.substr(2));
    std::erase(folder, '"');
    if (folder = resolved_path(folder); !folder.empty()) program.folders.push_back(folder);
  }
}

// Some lines in comments are among them, and lwstune notices any directive that is not.
std::vector<SourceFile::Link> includes_in(std::string_view text) {
  constexpr std::string_view kWord = "include";
  std::vector<SourceFile::Link> links;
  for (size_t at = text.find(kWord); at != text.npos; at = text.find(kWord, at + 1)) {
    const size_t mark = at == 0 ? text.npos : text.find_last_not_of(" \t", at - 1);
    const size_t open = text.find_first_not_of(" \t", at + kWord.size());
    if (mark == text.npos || text[mark] != '#' || open == text.npos ||
        (text[open] != '"' && text[open] != '<')) {
      continue;
    }
    const size_t close = text.find_first_of("\">\n", open + 1);
    if (close != text.npos && text[close] != '\n') links.push_back({open, close + 1 - open, 0});
  }
  return links;
}

class HeaderSearch {
 public:
  HeaderSearch(ProgramText& program, const std::vector<SourceFile>& given)
      : program_(program), given_(given) {}

  void follow_includes(size_t file) {
    for (SourceFile::Link link : includes_in(program_.files[file].text)) {
      const std::string name = program_.files[file].text.substr(link.at + 1, link.length - 2);
      const std::optional<size_t> found = find(name, program_.files[file].name);
      if (!found) continue;
      link.file = *found;
      program_.files[file].links.push_back(link);
    }
  }

 private:
  size_t add(const SourceFile& file) {
    const auto [place, is_new] = places_.emplace(file.name, program_.files.size());
    if (is_new) program_.files.push_back(file);
    return place->second;
  }

  std::optional<size_t> find(const std::string& name, const std::string& includer) {
    if (const auto header = std::ranges::find(given_, name, &SourceFile::name);
        header != given_.end()) {
      return add(*header);
    }
    if (name.starts_with('/')) return load(name);
    if (includer.starts_with('/')) {
      if (const auto beside = load(includer.substr(0, includer.rfind('/') + 1) + name))
        return beside;
    }
    std::optional<size_t> listed;
    for (size_t i = 0; !listed && i < program_.folders.size(); ++i)
      listed = load(program_.folders[i] + "/" + name);
    // Drivers differ in whether the working folder comes first.
    const std::optional<size_t> here = load(name);
    if (listed && here && program_.files[*listed].text != program_.files[*here].text)
      program_.doubt = "the driver may have read either of two headers named " + name;
    return listed ? listed : here;
  }

  std::optional<size_t> load(const std::string& path) {
    const std::string resolved = resolved_path(path);
    if (const auto known = places_.find(resolved); known != places_.end()) return known->second;
    std::optional<std::string> text = read_small_file(resolved);
    if (!text) return std::nullopt;
    return add({resolved, *std::move(text)});
  }

  ProgramText& program_;
  const std::vector<SourceFile>& given_;
  std::map<std::string, size_t> places_;
};

}  // namespace

ProgramText gather_program_text(std::string source, std::string_view options,
                                const std::vector<SourceFile>& given) {
  ProgramText program;
  read_options(options, program);
  program.files.push_back({"", std::move(source)});
  HeaderSearch search(program, given);
  program.id = digest(program.options);
  for (size_t i = 0; i < program.files.size(); ++i) {
    search.follow_includes(i);
    program.id = digest(to_bytes(program.id, digest(program.files[i].text)));
  }
  if (!program.doubt.empty()) program.id = digest(to_bytes(program.id, program.doubt));
  return program;
}

ProgramText link_program_texts(const std::vector<ProgramText>& parts, std::string_view options) {
  ProgramText linked;
  linked.id = digest(options);
  bool is_one_unit = true;
  for (const ProgramText& part : parts) {
    linked.id = digest(to_bytes(linked.id, part.id));
    linked.options = part.options;
    is_one_unit = is_one_unit && !part.files.empty() && part.options == parts[0].options;
    if (!part.doubt.empty()) linked.doubt = part.doubt;
    linked.folders.insert(linked.folders.end(), part.folders.begin(), part.folders.end());
    const size_t first = linked.files.size();
    for (SourceFile file : part.files) {
      for (SourceFile::Link& link : file.links) link.file += first;
      linked.files.push_back(std::move(file));
    }
  }
  // The linker's options for arithmetic are a compiler's too.
  for (std::string_view word; !(word = take_option(options)).empty();) {
    if (word.starts_with("-cl-")) linked.options.append(" ").append(word);
  }
  if (!is_one_unit) linked.files.clear();
  return linked;
}

}  // namespace lwstune::internal::inline capture
