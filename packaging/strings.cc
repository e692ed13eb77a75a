// A C++17 program leaves std::string's members to its libraries, and C++20 objects define those
// that they use. This object comes first in the archive, or the linker would take in any other for
// them, with all that it needs.
#include <string>

template class std::basic_string<
    char>;  // NOLINT(cert-dcl58-cpp,bugprone-std-namespace-modification)
