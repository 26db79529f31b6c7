//===- Files.h - Reading files, and replacing them safely -------*- C++ -*-===//

#ifndef HEDDLE_RUNTIME_FILES_H
#define HEDDLE_RUNTIME_FILES_H

#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace heddle::runtime {

/// "-" is standard input.
std::string readFile(const std::filesystem::path &path);

/// Fails if `output` is one of `inputs`, by whatever name or link.
void checkIsNoInput(const std::filesystem::path &output,
                    std::span<const std::string> inputs);

/// Leaves the old file as it was unless all of the new one is written. The new
/// one has the old one's mode, and a link to that leads to it.
void replaceFile(const std::filesystem::path &path,
                 const std::function<void(std::ostream &)> &write);

} // namespace heddle::runtime

#endif // HEDDLE_RUNTIME_FILES_H
