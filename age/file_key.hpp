#pragma once

#include <span>

#include "age/header.hpp"
#include "age/keys.hpp"

// Each file has a random key of its own, which its header holds wrapped for each reader.
namespace stage::age {

constexpr std::size_t kFileKeySize = 16;

struct Passphrase {
  Secret text;
  int log_work = 18;  ///< For writing. As the age command has it: 256 MiB, and about a second.
};

Result<Header> header_for(const Secret& file_key, std::span<const Recipient> readers);
Result<Header> header_for(const Secret& file_key, const Passphrase& passphrase);

/// Both check the header's MAC. They fail as `denied` if the file is for another reader, which a
/// changed stanza cannot be told from.
Result<Secret> file_key_in(const Header& header, std::span<const Identity> identities);
Result<Secret> file_key_in(const Header& header, const Passphrase& passphrase);

}  // namespace stage::age
