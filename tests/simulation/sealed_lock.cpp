#include "tests/simulation/sealed_lock.hpp"

#include "age/payload.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/store/layout.hpp"

namespace stage::simulation {

age::Identity backup_key() {
  return *age::Identity::from(age::Secret(std::string(age::kKeySize, 'k')));
}

std::string with_lock_edited(const Disk& disk, const std::string& lock,
                             const std::function<std::string(std::string)>& edit) {
  if (!age::looks_encrypted(lock)) return edit(lock);
  const std::string& label = *disk.at(join_path("/backup", backup::kRecipe)).content;
  const auto key = *backup::JobKey::derive(backup_key(), *from_hex(split(label, '\t')[2]), false);
  const std::string plain = *age::decrypted(lock, std::span(&key.catalogue, 1));
  const std::size_t text_size = plain.size() - 40;
  const std::string text = edit(plain.substr(0, text_size));
  Sha256 sum;
  sum.add(text);
  return *age::encrypted(text + plain.substr(text_size, 8) + *key.mac_of("lock", sum.finish_hex()),
                         std::span(&key.catalogue.recipient, 1));
}

}  // namespace stage::simulation
