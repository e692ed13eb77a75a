#include "spec/source/kernel_identity.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "lwstune/lookup.h"

namespace lwstune {
namespace internal {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxSourceBytes = int64_t{16} << 20;

struct Include {
  std::string_view name;  // empty where a macro gives it
  bool takes_first_match = true;
};

std::optional<Include> include_in(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#') && !line.starts_with("%:")) return std::nullopt;
  line = trimmed(line.substr(line[0] == '#' ? 1 : 2));
  const std::string_view directive = line.substr(0, line.find_first_of(" \t\"<"));
  if (directive != "include" && directive != "include_next" && directive != "import")
    return std::nullopt;
  line = trimmed(line.substr(directive.size()));
  if (!line.starts_with('"') && !line.starts_with('<')) return Include{};
  return Include{line.substr(1, line.find_first_of("\">", 1) - 1),
                 line[0] == '"' && directive != "include_next"};
}

std::vector<std::string> folders_in(const std::string& options) {
  std::vector<std::string> folders;
  bool folder_follows = false;
  for (const std::string_view word : split(options, " \t")) {
    if (word.empty()) continue;
    if (folder_follows) folders.emplace_back(word);
    if (word.starts_with("-I") && word.size() > 2) folders.emplace_back(word.substr(2));
    folder_follows = word == "-I";
  }
  for (std::string& folder : folders) std::erase(folder, '"');
  return folders;
}

class IncludeTracer {
 public:
  IncludeTracer(const std::vector<std::string>& paths, const std::string& options,
                const std::vector<std::string>& include)
      : files_(paths.begin(), paths.end()), hashed_(trimmed(options)), macros_(options) {
    traced_.other_folders = folders_in(options);
    folders_.emplace_back();
    for (const fs::path& source : files_) {
      if (std::find(folders_.begin() + 1, folders_.end(), source.parent_path()) == folders_.end())
        folders_.push_back(source.parent_path());
    }
    has_several_source_folders_ = folders_.size() > 2;
    folders_.insert(folders_.end(), include.begin(), include.end());
    folders_.insert(folders_.end(), traced_.other_folders.begin(), traced_.other_folders.end());
    traced_.other_folders.emplace_back(".");
  }

  KernelFiles trace() {
    for (size_t i = 0; i < files_.size(); ++i) {
      read(files_[i]);
      if (i + 1 == files_.size() && has_computed_include_) follow_macros();
    }
    traced_.hash = hash_text(hashed_);
    traced_.paths.assign(files_.begin(), files_.end());
    return traced_;
  }

 private:
  void read(const fs::path& file) {
    folders_.front() = file.parent_path();
    const std::string source = read_kernel_source(file);
    // A checkout with other line endings is the same source.
    std::string text = source;
    std::erase(text, '\r');
    hashed_.append(1, '\0').append(text);
    // Stored hashes also cover the includes that are inside comments, and in this order.
    for (const std::string_view line : split(text, "\n"))
      follow(include_in(line).value_or(Include{}));
    const std::string code = without_comments(source);
    for (const std::string_view line : split(code, "\n")) {
      const std::optional<Include> include = include_in(line);
      if (include) follow(*include);
      const bool is_computed = include && include->name.empty();
      has_computed_include_ = has_computed_include_ || is_computed;
      const size_t define = line.find("define");
      if (is_computed || define != std::string_view::npos) macros_.append(" ").append(line);
      builds_names_ = builds_names_ || line.find('#', define) != std::string_view::npos;
    }
  }

  // Returns whether it names a file.
  bool follow(const Include& include) {
    std::error_code error;
    const fs::path name(include.name);
    const bool is_in_working_folder = fs::is_regular_file(name, error);
    bool found = false;
    for (const fs::path& folder : folders_) {
      if (!fs::is_regular_file(folder / name, error) || name.empty()) continue;
      if (!found && is_in_working_folder && !fs::equivalent(name, folder / name, error))
        traced_.may_be_shadowed = true;
      found = true;
      add(folder / name);
      if (include.takes_first_match && !has_several_source_folders_) break;
    }
    if (!found && is_in_working_folder) add(name);
    return found || is_in_working_folder;
  }

  void add(const fs::path& file) {
    if (std::error_code error; seen_.insert(fs::canonical(file, error)).second)
      files_.push_back(file);
  }

  static bool looks_like_source(const fs::path& file) {
    static const std::set<fs::path> kExtensions{".h",   ".hh",  ".hpp", ".cl",
                                                ".clh", ".inc", ".inl", ".opencl"};
    return kExtensions.contains(file.extension());
  }

  void follow_macros() {
    traced_.may_be_shadowed = true;
    bool found = false;
    std::set<fs::path> subfolders{""};
    for (const std::string_view word : words_in(macros_, "./-")) {
      // A compiled program may well have a macro's name.
      if (fs::path(word).has_extension()) found = follow({word, false}) || found;
      if (!word.starts_with('/') && !word.starts_with('.'))
        subfolders.insert({word, fs::path(word).parent_path()});
    }
    if (found && !builds_names_) return;
    for (const fs::path& folder : folders_) {
      for (const fs::path& subfolder : subfolders) add_headers_in(folder / subfolder);
    }
  }

  void add_headers_in(const fs::path& folder) {
    std::error_code error;
    std::set<fs::path> headers;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / ".", error)) {
      if (entry.is_regular_file(error) && looks_like_source(entry.path()))
        headers.insert(folder / entry.path().filename());
    }
    for (const fs::path& header : headers) add(header);
  }

  std::vector<fs::path> files_;
  std::set<fs::path> seen_;
  std::vector<fs::path> folders_;  // the including file's first
  std::string hashed_;
  std::string macros_;  // the text that could name a file
  // Which header is found first then depends on which of the sources are compiled together.
  bool has_several_source_folders_ = false;
  bool has_computed_include_ = false;
  bool builds_names_ = false;  // a macro uses # or ##
  KernelFiles traced_;
};

}  // namespace

bool is_identifier(std::string_view name) {
  const auto is_part = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_part);
}

std::string read_kernel_source(const std::string& path) {
  std::string text = read_file(path, kMaxSourceBytes);
  if (text.find('\0') != std::string::npos)
    reject("{}: not text in UTF-8: it holds NUL bytes", path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string without_comments(std::string_view source) {
  std::string joined;
  for (size_t at = 0; at < source.size(); ++at) {
    if (source.substr(at).starts_with("\r\n")) continue;
    const char c = source[at] == '\r' ? '\n' : source[at];
    if (c == '\n' && joined.ends_with('\\')) {
      joined.pop_back();
    } else {
      joined += c;
    }
  }
  std::string code;
  char quote = 0;
  for (size_t at = 0; at < joined.size(); ++at) {
    const std::string_view rest = std::string_view(joined).substr(at);
    if (quote == 0 && (rest.starts_with("/*") || rest.starts_with("//"))) {
      const size_t end =
          std::min(rest.size(), rest[1] == '*' ? rest.find("*/", 2) : rest.find('\n'));
      at += rest[1] == '*' ? end + 1 : end - 1;
      code += ' ';
      continue;
    }
    code += rest[0];
    if (quote == 0) {
      if (rest[0] == '"' || rest[0] == '\'') quote = rest[0];
    } else if (rest[0] == quote || rest[0] == '\n') {
      quote = 0;
    } else if (rest[0] == '\\' && rest.size() > 1) {
      code += joined[++at];
    }
  }
  return code;
}

std::vector<std::string_view> words_in(std::string_view text, std::string_view others) {
  const auto is_part = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ||
           others.find(c) != std::string_view::npos;
  };
  std::vector<std::string_view> words;
  for (const char* at = text.begin(); (at = std::find_if(at, text.end(), is_part)) != text.end();) {
    const char* end = std::find_if_not(at, text.end(), is_part);
    words.emplace_back(at, end);
    at = end;
  }
  return words;
}

KernelFiles trace_kernel_source(const std::vector<std::string>& paths, const std::string& options,
                                const std::vector<std::string>& include) {
  if (paths.empty()) reject("a kernel needs at least one source");
  return IncludeTracer(paths, options, include).trace();
}

KernelFiles trace_kernel_source(const std::string& path, const std::string& options,
                                const std::vector<std::string>& include) {
  return trace_kernel_source(std::vector{path}, options, include);
}

}  // namespace internal

std::string kernel_config_id(const std::string& name, const Params& sizes) {
  std::string id = name;
  for (const auto& [size, value] : sizes) id += fmt::format("_{}={}", size, value);
  return id;
}

Status kernel_source_hash(const std::string& path, const std::string& options,
                          const std::vector<std::string>& include, std::string& hash) {
  return internal::to_status(
      [&] { hash = internal::trace_kernel_source(path, options, include).hash; });
}

Status kernel_sources_hash(const std::vector<std::string>& paths, const std::string& options,
                           const std::vector<std::string>& include, std::string& hash) {
  return internal::to_status(
      [&] { hash = internal::trace_kernel_source(paths, options, include).hash; });
}

std::string build_options(const LaunchConfig& config) {
  std::vector<std::string> options;
  for (const auto& [name, value] : config.params) {
    // A name from an edited file must not become an option of its own.
    if (internal::is_identifier(name)) options.push_back(fmt::format("-D{}={}", name, value));
  }
  return internal::join(options, " ");
}

}  // namespace lwstune
