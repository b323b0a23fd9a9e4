// Two people, each with a machine of their own, edit their folders and a shared one at random.
#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

using Files = std::map<std::string, std::string>;

class TwoPeople : public StageTest, public testing::WithParamInterface<int> {
protected:
  struct Person {
    std::string folder;
    /// The contents that this person's runs have left on both sides, by name.
    std::map<std::string, std::string> handed_over;
  };

  std::size_t pick(std::size_t below) { return dice_() % below; }

  Files files_of(const std::string& folder) const {
    Files files;
    for (const std::string& name : files_in(local(folder)))
      files[name] = read_file(local(folder) / name);
    return files;
  }

  /// No content is written twice, and many have one length.
  void edit(const std::string& folder) {
    const fs::path file =
        local(folder) / (std::string(pick(2) == 0 ? "sub/" : "") + "abcd"[pick(4)]);
    const std::size_t what = pick(8);
    if (what == 0) fs::remove(file);
    if (what == 1 && fs::exists(file)) write_file(file, read_file(file));
    if (what > 1) write_file(file, std::to_string(++edits_) + std::string(pick(2), '+'));
  }

  /// The one exception: with no record of it, an older file in a folder that is mostly like the
  /// source.
  static bool is_evident_copy(const Files& source, const Files& destination) {
    const auto is_alike = [&source](const auto& file) {
      return source.contains(file.first) && source.at(file.first) == file.second;
    };
    // A folder that only the destination has counts as one name, so this is the most that can be
    // asked.
    const auto counts = [&source](const auto& file) {
      return source.contains(file.first) || !file.first.starts_with("sub/");
    };
    return 2 * std::ranges::count_if(destination, is_alike) >
           std::ranges::count_if(destination, counts);
  }

  void copy(Person& person, bool pushes) {
    const std::string from = pushes ? person.folder : "lab/proj";
    const std::string to = pushes ? "lab/proj" : person.folder;
    const Files source = files_of(from);
    const Files before = files_of(to);
    std::set<std::string> older;
    for (const auto& [name, content] : before) {
      if (source.contains(name) && mtime_of(local(to) / name) < mtime_of(local(from) / name))
        older.insert(name);
    }
    Launch launch = with_json({pushes ? "push" : "pull", from, to});
    if (pick(2) == 0) launch.arguments.insert(launch.arguments.end(), {"--delete", "--force"});
    launch.environment["XDG_STATE_HOME"] = local(person.folder + "-state");
    const Report report(run(launch));
    const Files after = files_of(to);
    ASSERT_EQ(files_of(from), source);

    for (const auto& [name, content] : before) {
      if (after.contains(name) && after.at(name) == content) continue;
      const auto known = person.handed_over.find(name);
      const bool excused = known == person.handed_over.end()
                               ? older.contains(name) && is_evident_copy(source, before)
                               : known->second == content;
      ASSERT_TRUE(excused) << to << '/' << name << " lost " << content << '\n' << report;
      ++replaced_;
    }
    Names named = report.problems("conflict");
    ASSERT_EQ(report.exit_code, named.empty() ? 0 : 1) << report;
    for (const std::string& name : report.problems("kept")) {
      ASSERT_EQ(person.handed_over[name], source.at(name)) << report;
      named.push_back(name);
    }
    for (const auto& [name, content] : source) {
      const bool arrived = after.contains(name) && after.at(name) == content;
      ASSERT_NE(arrived, std::ranges::count(named, name) > 0) << name << '\n' << report;
      if (arrived) person.handed_over[name] = content;
    }
    std::erase_if(person.handed_over, [&](const auto& file) {
      return !source.contains(file.first) && !after.contains(file.first);
    });
  }

  std::mt19937 dice_{static_cast<unsigned>(GetParam())};
  int edits_ = 100;
  int replaced_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Seed, TwoPeople, testing::Range(0, 4));

TEST_P(TwoPeople, LoseNothingThatTheirSideHadNotHandedOver) {
  std::array<Person, 2> people{{{"ada/proj"}, {"bo/proj"}}};
  const Names folders = {"ada/proj", "bo/proj", "lab/proj"};
  for (const std::string& folder : folders) fs::create_directories(local(folder) / "sub");
  for (int round = 0; round < 50 && !HasFailure(); ++round) {
    for (std::size_t edits = pick(3); edits > 0; --edits) edit(folders[pick(3)]);
    Person& person = people.at(pick(2));
    if (pick(8) == 0) {
      remove_tree(local(person.folder + "-state"));
      person.handed_over.clear();
    }
    copy(person, pick(2) == 0);
  }
  EXPECT_GT(replaced_, 0);
}

}  // namespace
}  // namespace stage::test
