#include "exec/processes.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::exec {
namespace {

std::string about_process(int pid, std::string_view file) {
  const auto text = read_file(fmt::format("/proc/{}/{}", pid, file), 64 * kKiB);
  return text ? *text : "";
}

bool is_in_set(int pid, std::string_view label, int signal) {
  const std::string status = about_process(pid, "status");
  std::uint64_t signals = 0;
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(label))
      signals = parse_integer<std::uint64_t>(split(line, '\t').back(), 16).value_or(0);
  }
  return ((signals >> (signal - 1)) & 1) != 0;
}

}  // namespace

std::string name_of_program(int pid) {
  std::error_code unknown;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), unknown).filename();
}

bool is_a_deaf_shell(int pid, int signal) {
  // A shell catches INT only to wait for its program, which it takes to have got one too.
  return is_among(name_of_program(pid), "sh bash dash ksh zsh") &&
         (signal == SIGINT || (!catches(pid, signal) && !is_in_set(pid, "SigIgn:", signal)));
}

bool catches(int pid, int signal) { return is_in_set(pid, "SigCgt:", signal); }

std::vector<int> children_of(int pid) {
  const std::string list = about_process(pid, fmt::format("task/{}/children", pid));
  std::vector<int> children;
  for (const std::string_view word : split(list, ' ')) {
    if (const auto child = parse_integer<int>(word)) children.push_back(*child);
  }
  return children;
}

}  // namespace stage::exec
