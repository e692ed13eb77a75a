#include "spec/source/include_tracer.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

namespace fs = std::filesystem;

class IncludeTracer {
 public:
  IncludeTracer(const std::vector<std::string>& paths, const std::string& options,
                const std::vector<std::string>& include, bool is_for_host = false)
      : files_(paths.begin(), paths.end()),
        hashed_(trimmed(options)),
        macros_(options),
        is_for_host_(is_for_host) {
    traced_.other_folders = split_header_folders(options).folders;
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
      folders_.front() = files_[i].parent_path();
      read(read_kernel_source(files_[i]));
      if (i + 1 == files_.size()) follow_computed_includes();
    }
    traced_.hash = hash_text(hashed_);
    traced_.paths.assign(files_.begin(), files_.end());
    return traced_;
  }

  void read(const std::string& source) {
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

  void follow_computed_includes() {
    if (has_computed_include_) follow_macros();
  }

 private:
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

  bool looks_like_source(const fs::path& file) const {
    static const std::set<fs::path> kExtensions{".h",   ".hh",  ".hpp", ".cl",
                                                ".clh", ".inc", ".inl", ".opencl"};
    static const std::set<fs::path> kHostExtensions{".c", ".cc", ".cpp", ".cxx", ".hxx"};
    return kExtensions.contains(file.extension()) ||
           (is_for_host_ && kHostExtensions.contains(file.extension()));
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
  bool is_for_host_;
  // Which header is found first then depends on which of the sources are compiled together.
  bool has_several_source_folders_ = false;
  bool has_computed_include_ = false;
  bool builds_names_ = false;  // a macro uses # or ##
  KernelFiles traced_;
};

}  // namespace

std::optional<Include> include_in(std::string_view line) {
  line = directive_in(line).value_or("");
  const std::string_view directive = line.substr(0, line.find_first_of(" \t\"<"));
  if (directive != "include" && directive != "include_next" && directive != "import")
    return std::nullopt;
  line = trimmed(line.substr(directive.size()));
  if (!line.starts_with('"') && !line.starts_with('<')) return Include{};
  return Include{line.substr(1, line.find_first_of("\">", 1) - 1),
                 line[0] == '"' && directive != "include_next"};
}

KernelFiles trace_kernel_source(const std::vector<std::string>& paths, const std::string& options,
                                const std::vector<std::string>& include, bool is_for_host) {
  if (paths.empty()) reject("a kernel needs at least one source");
  return IncludeTracer(paths, options, include, is_for_host).trace();
}

KernelFiles trace_program_text(const std::string& text, const std::string& options,
                               const std::vector<std::string>& include) {
  IncludeTracer tracer({}, options, include);
  tracer.read(text);
  if (!include.empty()) tracer.follow_computed_includes();
  return tracer.trace();
}

std::optional<size_t> header_among(const std::vector<std::string>& files, size_t includer,
                                   std::string_view name) {
  if (!name.starts_with('"') && !name.starts_with('<')) reject("a parameter names a header");
  const fs::path header = name.substr(1, name.size() - 2);
  const fs::path beside = (fs::path(files[includer]).parent_path() / header).lexically_normal();
  auto found = std::ranges::find_if(
      files, [&](const fs::path& file) { return file.lexically_normal() == beside; });
  if (found == files.end()) {
    found = std::ranges::find_if(files, [&](const std::string& file) {
      return file == header || file.ends_with("/" + header.string());
    });
  }
  return found == files.end() ? std::optional<size_t>() : found - files.begin();
}

}  // namespace lwstune::internal::inline spec
