#include "runtime/database/kernel_identity.h"

#include <algorithm>
#include <filesystem>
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

// Empty unless the line is an #include.
std::string_view included_name(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#')) return "";
  line = trimmed(line.substr(1));
  const std::vector<std::string_view> parts = split(line, "\"<>");
  return parts.size() >= 3 && trimmed(parts[0]) == "include" ? parts[1] : "";
}

std::vector<fs::path> search_path(const std::string& path, const std::string& options,
                                  const std::vector<std::string>& include) {
  std::vector<fs::path> folders{fs::path(path).parent_path()};
  folders.insert(folders.end(), include.begin(), include.end());
  bool folder_follows = false;
  for (const std::string_view word : split(options, " \t")) {
    if (word.empty()) continue;
    if (folder_follows) folders.emplace_back(word);
    if (word.starts_with("-I") && word.size() > 2) folders.emplace_back(word.substr(2));
    folder_follows = word == "-I";
  }
  return folders;
}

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

KernelFiles trace_kernel_source(const std::string& path, const std::string& options,
                                const std::vector<std::string>& include) {
  std::vector<fs::path> folders = search_path(path, options, include);
  folders.emplace(folders.begin());
  std::string all(trimmed(options));
  std::vector<fs::path> files{path};
  std::set<fs::path> seen;
  for (size_t i = 0; i < files.size(); ++i) {
    std::string text = read_kernel_source(files[i]);
    // A checkout with other line endings is the same source.
    std::erase(text, '\r');
    all.append(1, '\0').append(text);
    folders.front() = files[i].parent_path();
    for (const std::string_view line : split(text, "\n")) {
      const std::string_view name = included_name(line);
      std::error_code error;
      const auto folder = std::ranges::find_if(folders, [&](const fs::path& candidate) {
        return !name.empty() && fs::is_regular_file(candidate / name, error);
      });
      if (folder != folders.end() && seen.insert(fs::canonical(*folder / name, error)).second) {
        files.push_back(*folder / name);
      }
    }
  }
  return {hash_text(all), {files.begin(), files.end()}};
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

std::string build_options(const LaunchConfig& config) {
  std::vector<std::string> options;
  for (const auto& [name, value] : config.params) {
    // A name from an edited file must not become an option of its own.
    if (internal::is_identifier(name)) options.push_back(fmt::format("-D{}={}", name, value));
  }
  return internal::join(options, " ");
}

}  // namespace lwstune
