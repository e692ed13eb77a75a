#pragma once

namespace lwstune::internal::inline boards {

// A board's side of --on: takes one job from standard input, and reports on standard output as it
// goes. It stops when that input ends or falls silent. `home` is a folder of lwstune's own.
int serve_as_board(const char* home);

}  // namespace lwstune::internal::inline boards
