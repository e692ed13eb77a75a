// Asking git about the checkout that a run's files are in.
#pragma once

#include <string>
#include <vector>

namespace lwstune::internal::inline analysis {

// Returns what git prints, and fails with its message. It looks only at `folder`, whatever
// repository and index a hook has named in the environment.
std::string ask_git(const std::string& folder, const std::vector<std::string>& arguments,
                    const std::string& input = "", const std::string& index_file = "");

// The top of the checkout that tracks any of these, by preference the working folder's. Else empty.
std::string checkout_tracking(const std::vector<std::string>& files);

// Its commit, with "-dirty" after edits. Empty where the folder is in no checkout.
std::string commit_in(const std::string& folder);

// The commit to record for a user's kernel or program that is made of these files. Empty if there
// is none but lwstune's own.
std::string commit_of_files(const std::vector<std::string>& files);

}  // namespace lwstune::internal::inline analysis
