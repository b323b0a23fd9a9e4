// The age format, against the real age command and against damage.
#include <gmock/gmock.h>

#include "age/payload.hpp"
#include "base/base64.hpp"
#include "base/text.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/unit/property.hpp"

namespace stage::test {
namespace {

using age::kChunkSize;
using testing::HasSubstr;

constexpr std::size_t kStoredChunk = kChunkSize + age::kTagSize;
/// With one reader: the header, and the payload's nonce.
constexpr std::size_t kStartOfAgeFile = 168 + 16;

class Age : public testing::Test {
protected:
  template <class T>
  static std::string refusal_in(const Result<T>& result) {
    return result ? "it was taken" : result.error().message;
  }

  std::string command(const Arguments& arguments) const {
    return run_or_throw({arguments, {}, folder_.path()});
  }

  /// Types the passphrase at each prompt.
  void prompted(const Arguments& arguments, const Arguments& prompts) const {
    Process process({.arguments = arguments, .directory = folder_.path(), .terminal = true});
    for (const std::string& prompt : prompts) {
      ASSERT_TRUE(process.shows(prompt));
      process.type("correct horse\n");
    }
    EXPECT_EQ(process.wait().exit_code, 0);
  }

  static age::Passphrase passphrase(std::string text) { return {age::Secret(std::move(text)), 10}; }
  std::string sealed(std::string_view plain) const { return *age::encrypted(plain, readers_); }
  Result<std::string> opened(std::string_view stored) const {
    return age::decrypted(stored, keys_);
  }

  const TempDir folder_;
  const std::vector<age::Identity> keys_{*age::Identity::generate()};
  const std::vector<age::Recipient> readers_{keys_[0].recipient};
};

TEST_F(Age, EachOpensWhatTheOtherWroteAroundTheEdgesOfChunks) {
  write_file(folder_ / "key", keys_[0].text() + '\n');
  std::vector<std::size_t> sizes{0, 1, 257 * kChunkSize};
  for (const std::size_t edge : {kChunkSize, 2 * kChunkSize})
    sizes.insert(sizes.end(), {edge - 16, edge - 1, edge, edge + 1, edge + 16});
  for (const std::size_t size : sizes) {
    const std::string plain = random_bytes(size);
    write_file(folder_ / "plain", plain);
    write_file(folder_ / "ours", sealed(plain));
    EXPECT_TRUE(command({"age", "-d", "-i", "key", "ours"}) == plain) << size;
    const std::string theirs = command({"age", "-r", readers_[0].text(), "plain"});
    const auto back = opened(theirs);
    EXPECT_TRUE(back && *back == plain) << size << ": " << refusal_in(back);
    EXPECT_EQ(age::Encryptor::to(readers_)->stored_size(size), theirs.size());
  }
}

TEST_F(Age, AFileForSeveralOpensWithEachKeyAndNoOther) {
  command({"age-keygen", "-o", "theirs"});
  command({"ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", "ssh"});
  const auto theirs = *age::identities_in(read_file(folder_ / "theirs"));
  EXPECT_EQ(*age::Recipient::parse(command({"age-keygen", "-y", "theirs"})), theirs[0].recipient);
  write_file(folder_ / "both",
             *age::encrypted("text", std::vector{readers_[0], theirs[0].recipient}));
  EXPECT_EQ(command({"age", "-d", "-i", "theirs", "both"}), "text");
  EXPECT_EQ(*opened(read_file(folder_ / "both")), "text");
  EXPECT_EQ(refusal_in(age::decrypted(sealed("text"), theirs)), "it was encrypted for another key");
  // A stanza of another type, with a body of several lines, is passed over.
  write_file(folder_ / "plain", "text");
  EXPECT_EQ(*opened(command({"age", "-R", "ssh.pub", "-r", readers_[0].text(), "plain"})), "text");
}

TEST_F(Age, EachOpensWhatTheOtherWroteUnderAPassphrase) {
  write_file(folder_ / "ours", *age::encrypted("text", passphrase("correct horse")));
  prompted({"age", "-d", "-o", "plain", "ours"}, {"Enter passphrase"});
  prompted({"age", "-p", "-o", "theirs", "plain"}, {"Enter passphrase", "Confirm passphrase"});
  EXPECT_EQ(*age::decrypted(read_file(folder_ / "theirs"), passphrase("correct horse")), "text");
  const std::string ours = read_file(folder_ / "ours");
  EXPECT_EQ(refusal_in(age::decrypted(ours, passphrase("horse"))), "the passphrase is wrong");
  EXPECT_THAT(refusal_in(opened(ours)), HasSubstr("opens with a passphrase"));
  EXPECT_THAT(refusal_in(age::decrypted(sealed(""), passphrase("x"))), HasSubstr("with a key"));
  EXPECT_FALSE(age::encrypted("text", passphrase("")));
}

TEST_F(Age, AHeaderCannotClaimEndlessWorkOrAKeyThatAllKnow) {
  const age::Secret file_key(random_bytes(age::kFileKeySize));
  age::Header header = *age::header_for(file_key, passphrase("x"));
  for (const char* work : {"23", "010", "0", "-1", "99999999999"}) {
    header.stanzas[0].words[2] = work;
    EXPECT_TRUE(age::file_key_in(header, passphrase("x")).is(ErrorKind::damaged)) << work;
  }
  age::Header mixed = *age::header_for(file_key, readers_);
  mixed.stanzas.push_back(header.stanzas[0]);
  EXPECT_TRUE(age::file_key_in(mixed, keys_).is(ErrorKind::damaged));
  mixed.stanzas.back().words = {"unknown"};
  EXPECT_EQ(refusal_in(age::file_key_in(mixed, keys_)), "its header was changed");
  const std::string zero(age::kKeySize, '\0');
  mixed.stanzas[0].words[1] = to_base64(zero);
  EXPECT_THAT(refusal_in(age::file_key_in(mixed, keys_)), HasSubstr("not safe"));
  EXPECT_FALSE(age::encrypted("", std::vector{age::Recipient{zero}}));
  EXPECT_FALSE(age::encrypted("", std::vector<age::Recipient>()));
  EXPECT_TRUE(opened(*age::encrypted("", std::vector(160, readers_[0]))));
  EXPECT_FALSE(age::encrypted("", std::vector(200, readers_[0])));
}

TEST_F(Age, NoTwoFilesShareAKeyAndNoneIsContinued) {
  const std::string zeros(100, '\0');
  EXPECT_NE(sealed(zeros).substr(kStartOfAgeFile, 100), sealed(zeros).substr(kStartOfAgeFile, 100));
  auto file = age::Encryptor::to(readers_);
  EXPECT_TRUE(file->add("first", true));
  EXPECT_FALSE(file->add("second", true));
}

TEST_F(Age, AnyRangeIsReadFromItsOwnChunksHoweverTheFileWasWritten) {
  const std::string bytes = random_bytes(3 * kChunkSize + 2);
  const auto up_to = [](std::size_t most) {
    const int near_an_edge = std::max(0, pick(4) * static_cast<int>(kChunkSize) + pick(3) - 1);
    return std::min<std::size_t>(most,
                                 pick(2) == 0 ? near_an_edge : pick(static_cast<int>(most) + 1));
  };
  check_property([&] {
    const std::string_view plain(bytes.data(), up_to(bytes.size()));
    const std::size_t split = up_to(plain.size());
    auto writer = age::Encryptor::to(readers_);
    std::string stored = *writer->add(plain.substr(0, split), false);
    stored += *writer->add(plain.substr(split), false);
    stored += *writer->add("", true);
    auto reader =
        age::Decryptor::open(stored.substr(0, age::Decryptor::kLongestStart), stored.size(), keys_);
    RC_ASSERT(reader->plain_size() == plain.size());
    const std::size_t offset = up_to(plain.size());
    const age::Range wanted{offset, up_to(plain.size() - offset)};
    const age::Range chunks = *reader->stored_range(wanted);
    RC_ASSERT(chunks.length < wanted.length + 2 * kStoredChunk + 4 * age::kTagSize);
    const auto part = reader->read(wanted, stored.substr(chunks.offset, chunks.length));
    RC_ASSERT((*part == plain.substr(offset, wanted.length)));
    RC_ASSERT(!reader->stored_range({offset, plain.size() - offset + 1}));
  });
}

TEST_F(Age, WhatIsFlippedCutReorderedOrMixedDoesNotOpen) {
  const std::string plain = random_bytes(3 * kChunkSize);
  const std::string sound = sealed(plain);
  const std::string other = sealed(plain);
  ASSERT_TRUE(opened(sound));
  const auto start_of = [](int chunk) { return kStartOfAgeFile + chunk * kStoredChunk; };
  check_property([&] {
    std::string stored = sound;
    const std::size_t at = pick(pick(2) == 0 ? kStartOfAgeFile : static_cast<int>(stored.size()));
    const int chunk = pick(3);
    const int next = (chunk + 1 + pick(2)) % 3;
    switch (pick(7)) {
      case 0: stored[at] = static_cast<char>(stored[at] ^ (1 << pick(8))); break;
      case 1: stored.resize(at); break;
      case 2: stored.resize(start_of(chunk) + pick(age::kTagSize + 2)); break;
      case 3: stored.erase(start_of(chunk), kStoredChunk); break;
      case 4:
        stored.append(sound, start_of(chunk), pick(2) == 0 ? kStoredChunk : pick(40) + 1);
        break;
      case 5:
        stored.replace(start_of(chunk), kStoredChunk, other, start_of(chunk), kStoredChunk);
        break;
      default:
        stored.replace(start_of(chunk), kStoredChunk, sound, start_of(next), kStoredChunk);
        stored.replace(start_of(next), kStoredChunk, sound, start_of(chunk), kStoredChunk);
    }
    const auto back = opened(stored);
    RC_ASSERT(back.is(ErrorKind::damaged) || back.is(ErrorKind::denied));
  });
}

TEST_F(Age, AKeyFileOpensAsPeopleSaveIt) {
  const std::string key = keys_[0].text();
  for (const std::string& file : {key, "\xef\xbb\xbf# mine\r\n\r\n" + key + "\r\n\r\n",
                                  " \t" + key + " \n", lowercase(key)}) {
    const auto found = age::identities_in(file);
    EXPECT_TRUE(found && found->at(0).text() == key) << refusal_in(found);
  }
}

TEST_F(Age, WhatIsNoKeyIsNamedAndNeverQuoted) {
  const std::string key = keys_[0].text();
  std::string mistyped = key;
  mistyped[30] = mistyped[30] == 'Q' ? 'P' : 'Q';
  command({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "ssh"});
  for (const auto& [file, cause] : std::map<std::string, std::string>{
           {"# created: today\n", "it holds no key"},
           {"# mine\n" + mistyped, "line 2 is a key that is mistyped or cut short"},
           {key.substr(0, 60), "line 1 is a key that is mistyped or cut short"},
           {"my password", "line 1 is not an age key"},
           {readers_[0].text(), "it is a public key, which opens nothing"},
           {"AGE-SECRET-KEY-PQ-1QQQ", "it is a post-quantum key, which is not supported"},
           {"AGE-PLUGIN-YUBIKEY-1QQQ", "it is a plugin's key, which is not supported"},
           {read_file(folder_ / "ssh"), "it is an SSH key, which is not supported"}})
    EXPECT_EQ(refusal_in(age::identities_in(file)), cause);
  EXPECT_EQ(refusal_in(age::Recipient::parse(key)), "it is a secret key");
  EXPECT_THAT(refusal_in(age::Recipient::parse("age1pq1qqq")), HasSubstr("post-quantum"));
}

}  // namespace
}  // namespace stage::test
