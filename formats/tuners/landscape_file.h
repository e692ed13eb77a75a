#pragma once

#include <functional>

#include "formats/landscape/landscape.h"

namespace lwstune::internal::inline formats {

// Whether text that begins so is meant as a JSON object.
bool begins_json_object(std::string_view text);

// Reads a CSV landscape, T4 results or a cache file of Kernel Tuner's, any of which may be packed
// by gzip. The contents tell them apart. A failure begins with `path`.
Landscape load_landscape(const std::string& path,
                         const std::function<void(const std::string&)>& warn);
// The same, of a file's text, unpacked.
Landscape parse_any_landscape(std::string text, const std::string& path,
                              const std::function<void(const std::string&)>& warn,
                              AllFailed all_failed = AllFailed::kRefuse);

}  // namespace lwstune::internal::inline formats
