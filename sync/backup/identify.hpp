#pragma once

#include "sync/backup/survey.hpp"
#include "sync/store/locate.hpp"

namespace stage::backup {

/// What reading has shown of the files whose stamps did not tell.
struct Identities {
  struct Read {
    std::string path;
    std::optional<Digest> source;
    std::optional<Digest> copy;

    Wholeness wholeness = Wholeness::unknown;  ///< The source's.
    auto fields() { return std::tie(path, source, copy, wholeness); }
  };

  Spool<Read> read;
  /// Where the backup has, under other names, content that would otherwise be sent.
  PackedContent packed;
  std::map<Digest, Base> large_copies;

  /// The survey's open paths, with all this filled in.
  Cursor<PathFacts> added_to(const Survey& survey);
};

/// `from` is the source's root.
Result<Identities> identify(Survey& survey, const std::string& from, const Tree& plain,
                            const PlanRules& rules, const Endpoints& ends);

}  // namespace stage::backup
