// Gathers what a build reads, when it is built: the headers may be gone a moment later.
#pragma once

#include "capture/journal/records.h"

namespace lwstune::internal::inline capture {

// `given` are the headers that were passed to clCompileProgram.
ProgramText gather_program_text(std::string source, std::string_view options,
                                const std::vector<SourceFile>& given = {});

// What clLinkProgram makes of them. It has no files if one of them has none.
ProgramText link_program_texts(const std::vector<ProgramText>& parts, std::string_view options);

}  // namespace lwstune::internal::inline capture
