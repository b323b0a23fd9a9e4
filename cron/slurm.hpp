#pragma once

#include "cron/job.hpp"

// What every use of Slurm shares.
namespace stage::cron {

/// The words in the values of --sbatch, each of which has options as they are typed for sbatch.
Result<std::vector<std::string>> sbatch_words(const std::vector<std::string>& typed);

/// --output for a file in `folder`. Slurm fills in the patterns in `name` alone.
std::string slurm_output(const std::string& folder, const std::string& name);

/// Many sites give a job that asks for none too little. Empty if the user's options say how much.
std::vector<std::string> slurm_memory(const std::vector<std::string>& users_options);

/// Ours first, so that the user's outrank them.
std::vector<std::string> slurm_options(const Job& job, const std::string& logs);

struct Batch {
  std::vector<std::string> options;
  std::string commands;
  /// If not empty, the job gets these variables in place of ours.
  std::vector<std::string> environment;

  /// As it could be typed into a shell.
  [[nodiscard]] std::string shown() const;
  /// Gives the job's id.
  [[nodiscard]] Result<std::string> submit() const;
};

}  // namespace stage::cron
