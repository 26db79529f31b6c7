//===- Files.cpp - Reading files, and replacing them safely ---------------===//

#include "Runtime/Files.h"

#include "Runtime/Error.h"

#include <cstring>
#include <fstream>
#include <iostream>
#include <unistd.h>

using namespace heddle::runtime;
namespace fs = std::filesystem;

std::string heddle::runtime::readFile(const fs::path &path) {
  std::ifstream file(path, std::ios::binary);
  if ((!file && path != "-") || fs::is_directory(path))
    fail("cannot read ", path.string(), ": ",
         std::strerror(file ? EISDIR : errno));
  std::ostringstream contents;
  contents << (path == "-" ? std::cin : file).rdbuf();
  return std::move(contents).str();
}

void heddle::runtime::checkIsNoInput(const fs::path &output,
                                     std::span<const std::string> inputs) {
  std::error_code absent;
  // The path may lead through a folder that is yet to be made.
  fs::path target = fs::weakly_canonical(output, absent);
  if (!fs::is_regular_file(target, absent))
    return;
  for (const std::string &input : inputs)
    if (fs::equivalent(target, input == "-" ? "/dev/stdin" : input, absent))
      fail("cannot write ", output.string(), ": that would replace ",
           input == "-" ? "standard input" : input,
           ", which this command reads");
}

void heddle::runtime::replaceFile(
    const fs::path &path, const std::function<void(std::ostream &)> &write) {
  std::error_code error;
  fs::file_status old = fs::status(path, error);
  // A device or a pipe cannot be replaced by a rename.
  bool isDirect = fs::exists(old) && !fs::is_regular_file(old);
  fs::path target = fs::is_regular_file(old) ? fs::canonical(path) : path;
  fs::path partial = target;
  if (!isDirect)
    partial += ".part" + std::to_string(getpid());
  std::ofstream file(partial, std::ios::binary);
  error.assign(file ? 0 : errno, std::generic_category());
  if (!error && fs::is_regular_file(old))
    fs::permissions(partial, old.permissions(), error);
  if (!error) {
    write(file);
    file.close();
    error.assign(file ? 0 : errno, std::generic_category());
  }
  if (!error && !isDirect)
    fs::rename(partial, target, error);
  if (!error)
    return;
  if (!isDirect)
    std::remove(partial.c_str());
  fail("cannot write ", path.string(), ": ", error.message());
}
